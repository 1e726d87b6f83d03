"""A case's label maps on one grid, and what can be wrong with them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

LabelMap = NDArray[Any]
"""C-contiguous uint8 or uint16, indexed [k, j, i]. A picture has one slice: [0, row, column]."""

Index = tuple[int, int, int]
"""(i, j, k): column, row and slice, from 0."""

MAX_PIXELS = 2**29
MAX_CASE_PIXELS = 2**32
MAX_LABEL = 2**16 - 1
MAX_LABELS = 256
MAX_RATERS = 64

# Where Slicer puts a picture whose pixels have no stated size.
PICTURE_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])


@dataclass(frozen=True, eq=False)
class Grid:
    shape: tuple[int, int, int]
    """Slices, rows, columns: the shape of a LabelMap."""
    ijk_to_ras: NDArray[np.float64] = field(default_factory=PICTURE_TO_RAS.copy)
    physical: bool = False
    """Whether RAS is in millimetres. If not, it counts the pixels of the picture or slide."""

    @property
    def spacing(self) -> tuple[float, float, float]:
        """In the order of `shape`."""
        i, j, k = np.linalg.norm(self.ijk_to_ras[:3, :3], axis=0).tolist()
        return k, j, i

    @property
    def pixels(self) -> int:
        return self.shape[0] * self.shape[1] * self.shape[2]

    @property
    def size_text(self) -> str:
        slices, rows, columns = self.shape
        return f"{columns} x {rows}" + (f" x {slices}" if slices > 1 else "")

    def ras(self, index: Index) -> tuple[float, float, float]:
        r, a, s, _ = (self.ijk_to_ras @ (*index, 1)).tolist()
        return r, a, s

    def index(self, flat_position: int) -> Index:
        k, j, i = np.unravel_index(flat_position, self.shape)
        return int(i), int(j), int(k)


@dataclass(frozen=True)
class Finding:
    """Something about one map that a person should look at."""

    case: str
    rater: str
    kind: str
    message: str
    location: Index | None = None
    """A pixel of the mistake on the case's grid; None if it concerns the whole map."""
    box: tuple[Index, Index] | None = None
    """The first and last pixel of a box around it."""
    label: int | None = None

    @property
    def key(self) -> str:
        """Names this finding in every run on the same files."""
        return "|".join(map(str, (self.case, self.rater, self.kind, self.label, self.location)))


@dataclass(frozen=True, eq=False)
class CaseMaps:
    case: str
    grid: Grid
    maps: dict[str, LabelMap]
    """By rater, in the cohort's order. A map that cannot be used is absent, and has a finding."""
    findings: tuple[Finding, ...] = ()
    """From reading. `checks.check_case` adds those about the maps' content."""
    notes: tuple[str, ...] = ()
    """What was done to the maps to compare them."""


def label_areas(labels: LabelMap) -> dict[int, int]:
    """The pixels of each label, counted by runs: many times faster than pixel by pixel."""
    flat = labels.ravel()
    areas = np.zeros(np.iinfo(labels.dtype).max + 1)
    for start in range(0, flat.size, 2**19):
        block = flat[start : start + 2**19]
        ends = np.append(np.flatnonzero(block[1:] != block[:-1]), block.size - 1)
        areas += np.bincount(block[ends], np.diff(ends, prepend=-1), len(areas))
    return {int(label): int(areas[label]) for label in np.flatnonzero(areas)}
