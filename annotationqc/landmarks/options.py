"""What the user says about landmark files, and what we may have to ask."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from annotationqc.errors import InputError

FRAMES = ("ras", "lps", "voxel")
PAIRING_RULES = ("label", "row")


@dataclass(frozen=True)
class ReadOptions:
    """Each field is the command's option of the same name."""

    fixed: Path | None = None
    moving: Path | None = None
    frame: str | None = None
    """For files that state none. It replaces a stated frame only where the images show that the
    stated one does not fit and this one does."""
    spacing: tuple[float, float, float] | None = None
    index_base: int | None = None
    fixed_image: Path | None = None
    moving_image: Path | None = None
    accept_outside: bool = False
    """Confirms the frame although most points lie outside their image."""
    pair_by: str | None = None

    def __post_init__(self) -> None:
        for name, allowed in (
            ("frame", FRAMES),
            ("index_base", (0, 1)),
            ("pair_by", PAIRING_RULES),
        ):
            if (value := getattr(self, name)) not in (None, *allowed):
                choices = " or ".join(map(str, allowed))
                raise InputError(f"The {name.replace('_', ' ')} is {choices}, not '{value}'.")
        if self.spacing is not None and not (
            len(self.spacing) == 3 and all(0 < step < math.inf for step in self.spacing)
        ):
            raise InputError("The spacing is three numbers above zero, in millimetres.")


def command_arguments(paths: Sequence[Path], options: ReadOptions) -> list[str]:
    """The words that make `screen`, `impact` or `study create` read the same input."""
    words = [str(Path(path).absolute()) for path in paths]
    for name, value in vars(options).items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            words.append(flag)
        elif isinstance(value, tuple | list):
            words += [flag, *(repr(float(step)) for step in value)]
        elif value is not None and value is not False:
            words += [flag, str(value.absolute() if isinstance(value, Path) else value)]
    return words


@dataclass(frozen=True)
class Reading:
    """One way to understand a file's numbers."""

    frame: str
    index_base: int | None = None

    def __str__(self) -> str:
        if self.frame != "voxel":
            return self.frame.upper()
        return "voxel indices" + ("" if self.index_base is None else f" from {self.index_base}")


class FrameQuestion(InputError):
    """Only the user can say how to read these points. Ask, then read again with the answer."""

    def __init__(
        self,
        question: str,
        missing: tuple[str, ...] = (),
        fits: tuple[Reading, ...] = (),
        outside: bool = False,
    ) -> None:
        super().__init__(question, missing, fits, outside)
        self.question = question
        """The message without the command's options, for a panel to show."""
        self.missing = missing
        """Fields of ReadOptions: "frame", "spacing" or "index_base"."""
        self.fits = fits
        """The readings that put most points inside the images. Empty without images."""
        self.outside = outside
        """Most points lie outside as now read; `accept_outside` confirms that reading."""

    def __str__(self) -> str:
        answers = {
            "frame": "--frame ras, lps or voxel",
            "spacing": "--spacing X Y Z, or --fixed-image and --moving-image",
            "index_base": "--index-base 0 or 1",
        }
        advice = " and ".join(answers[name] for name in self.missing)
        confirm = ", or keep this reading with --accept-outside" if self.outside else ""
        return f"{self.question} Give {advice}{confirm}."
