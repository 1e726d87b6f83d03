"""Tables whose size grows with the square of the raters and of the labels, written by columns."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain, groupby, islice, repeat
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from annotationqc.files.output import cell_text, replacing

Row = dict[str, object]
"""One row or, if some of its cells are lists or arrays of one length, that many rows."""
Rows = Iterator[Row]

_SMALL = 2**12
_ROWS_AT_ONCE = 2**9
_MANY = (list, np.ndarray)
_NEVER_QUOTED = (float, int, type(None), np.number, np.bool_)


def write_rows(path: Path, rows: Iterable[Row]) -> None:
    """Like `write_csv`, with the columns of the first row. A table without rows is not written."""
    remaining = iter(rows)
    if not (first := next(remaining, None)):
        return
    columns = list(first)
    with replacing(path) as partial, partial.open("wb") as file:
        file.write(_lines([[column] for column in columns]))
        listed = (list(map(row.get, columns)) for row in chain([first], remaining))
        file.writelines(map(_lines, _gathered(listed)))


def _gathered(rows: Iterable[list[object]]) -> Iterator[list[object]]:
    """Single rows are joined into lists, since a column is formatted faster than its cells."""
    for are_many, alike in groupby(rows, lambda row: any(map(isinstance, row, repeat(_MANY)))):
        if are_many:
            yield from alike
        else:
            while some := list(islice(alike, _ROWS_AT_ONCE)):
                yield list(map(list, zip(*some, strict=True)))


def _lines(cells: Sequence[object]) -> bytes:
    sizes = [len(cell) for cell in cells if isinstance(cell, _MANY)]
    # Each column has the width of its longest text. What pads the others is then taken out.
    columns = [_texts(cell) for cell in cells]
    ends = np.cumsum([column.itemsize + 1 for column in columns]).tolist()
    lines = np.full((sizes[0], ends[-1] + 1), ord(","), np.uint8)
    lines[:, -2:] = list(b"\r\n")
    for column, end in zip(columns, ends, strict=True):
        lines[:, end - 1 - column.itemsize : end - 1].view(column.dtype)[:, 0] = column
    return lines.tobytes().translate(None, b"\0")


def _texts(values: object) -> NDArray[np.bytes_]:
    if not isinstance(values, _MANY):
        return np.array([_text(values).encode()], bytes)
    if isinstance(values, np.ndarray) and values.dtype.kind == "f":
        known = ~np.isnan(values)
        # Each value is formatted once. As bits, 0.0 and -0.0 stay apart.
        bits, which = np.unique(values[known].astype(float).view(np.int64), return_inverse=True)
        texts = np.array(list(map(repr, bits.view(float).tolist())), bytes)
        padded = np.zeros(len(values), texts.dtype)
        padded[known] = texts.take(which)
        return padded
    if isinstance(values, np.ndarray) and values.dtype.kind in "iu" and values.min(initial=0) >= 0:
        most, large = values.max(initial=0), values >= _SMALL
        texts = _small_numbers(len(str(most))).take(values, mode="clip")
        if most >= _SMALL:
            texts[large] = list(map(str, values[large].tolist()))
        return texts
    listed = values.tolist() if isinstance(values, np.ndarray) else values
    kinds = set(map(type, listed)) - {type(None)}
    if kinds <= {float, np.float64}:
        return _texts(np.array(listed, float))
    # Equal values of different kinds, such as 1 and True, are written differently.
    if kinds not in ({str}, {int}, {bool}):
        return np.array([_text(value).encode() for value in listed], bytes)
    places = {value: place for place, value in enumerate(set(listed))}
    texts = np.array([_text(value).encode() for value in places], bytes)
    return texts.take(list(map(places.__getitem__, listed)))


@cache
def _small_numbers(digits: int) -> NDArray[np.bytes_]:
    return np.array(list(map(str, range(_SMALL))), f"S{digits}")


def _text(value: object) -> str:
    return cell_text(value) if isinstance(value, _NEVER_QUOTED) else _quoted(str(value))


@lru_cache(4096)
def _quoted(text: str) -> str:
    line = io.StringIO()
    csv.writer(line).writerow([cell_text(text), ""])
    return line.getvalue()[:-3]
