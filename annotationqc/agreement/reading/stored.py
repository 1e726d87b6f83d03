"""What a map's file holds, before it is put on its case's grid."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from annotationqc.agreement.maps import MAX_LABEL, MAX_PIXELS, Grid, LabelMap
from annotationqc.agreement.reading.scheme import Colour
from annotationqc.errors import InputError

MAX_FILE_BYTES = 2**32


@dataclass(frozen=True)
class Segment:
    name: str
    value: int | None = None
    """As stored in its file."""
    colour: Colour | None = None


@dataclass(frozen=True, eq=False)
class Raster:
    labels: LabelMap
    grid: Grid
    named: bool = False
    """Whether the labels came from names or colours, and not from stored values."""
    notes: tuple[str, ...] = ()


def check_pixels(path: Path, pixels: int) -> None:
    if pixels > MAX_PIXELS:
        raise InputError(f"{path}: {pixels:,} pixels are more than the limit of {MAX_PIXELS:,}.")


def label_type(highest: int) -> type[np.uint8] | type[np.uint16]:
    return np.uint8 if highest < 256 else np.uint16


def as_labels(path: Path, values: NDArray[Any]) -> LabelMap:
    """A copy in the smallest type, of whole numbers however they were stored."""
    if values.dtype == np.uint8:
        return np.array(values, order="C")
    if values.dtype.kind not in "buif":
        raise InputError(f"{path}: its pixels are not labels.")
    low, high = float(values.min()), float(values.max())
    if not -0.5 < low <= high <= MAX_LABEL:
        raise InputError(
            f"{path}: holds values from {low:g} to {high:g}, but labels are whole numbers from 0 "
            f"to {MAX_LABEL}. Is it an image and not a label map?"
        )
    if values.dtype.kind != "f":
        return values.astype(label_type(round(high)), order="C")
    labels = np.empty(values.shape, label_type(round(high)))
    for whole, stored in zip(labels, values, strict=True):
        whole[...] = np.rint(stored)
        # NIfTI's scale factor leaves labels slightly off whole numbers.
        if np.abs(stored - whole).max() > 0.01:
            raise InputError(
                f"{path}: holds fractions, such as probabilities or smoothed edges, and not labels."
            )
    return labels
