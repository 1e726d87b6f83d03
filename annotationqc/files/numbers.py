"""Numbers as they are typed in different countries. An ambiguous one is refused."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

_PLAIN = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_GROUPED = re.compile(r"([-+]?[1-9]\d{0,2}([.,' ’])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_DECIMAL = re.compile(r"[-+]?(?:\d{1,3}(?:[.,' ]\d{3})+|\d*)([.,])\d+(?:[eE][-+]?\d+)?")
_TYPOGRAPHY = str.maketrans({"−": "-", "\u00a0": " ", "\u202f": " "})


@dataclass(frozen=True)
class DecimalMarks:
    """What a file shows of its decimal mark, which settles whether 1,234 is about one."""

    marks: str = "."

    @staticmethod
    def seen_in(cells: Iterable[str], separator: str) -> DecimalMarks:
        seen: set[str] = set()
        doubtful: set[str] = set()
        for cell in cells:
            if match := _DECIMAL.fullmatch(cell):
                (doubtful if _EITHER.fullmatch(cell) else seen).add(match[1])
        if not seen:
            seen = {","} if separator == ";" and "," in doubtful else {"."}
        return DecimalMarks("".join(sorted(seen)))


def parse_number(text: str, decimal: DecimalMarks) -> float:
    """Raises ValueError with the reason, for the caller to add the place."""
    plain = text.translate(_TYPOGRAPHY)
    if either := _EITHER.fullmatch(plain):
        if either[1] not in decimal.marks or (either[1] == "," and "." in decimal.marks):
            raise ValueError(
                f"in '{text}', '{either[1]}' may mark decimals or thousands. Save the numbers "
                "with a decimal point and no thousands separator."
            )
    elif grouped := _GROUPED.fullmatch(plain):
        plain = f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}"
    return finite_number(plain.replace(",", "."), shown=text)


def finite_number(text: str, shown: str | None = None) -> float:
    """A number as programs write it."""
    if not text:
        raise ValueError("a number is missing.")
    if not (_PLAIN.fullmatch(text) and math.isfinite(value := float(text))):
        raise ValueError(f"'{(shown or text)[:40]}' is not a finite number.")
    return value
