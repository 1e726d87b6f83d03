"""Whether an array holds labels, a mask with soft edges, probabilities, or a scan."""

from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from annotationqc.agreement.maps import LabelMap
from annotationqc.agreement.reading.stored import Raster, as_labels
from annotationqc.errors import InputError

Kind = Literal["labels", "soft", "probabilities", "dark scan", "scan"]
"""A dark scan is mostly black, as noisy probabilities are too."""

_PIXELS_LOOKED_AT = 2**17
_FEW_VALUES = 16
# Shares of the full range within which a value counts as black or white: JPEG rings this far.
_BLACK, _WHITE = 1 / 8, 7 / 8
_EDGE_PIXELS = 3


def kind_of(values: NDArray[Any]) -> Kind:
    """Labels come in patches of one value, and a mask's greys only lead from black to white."""
    rows = values.reshape(-1, values.shape[-1])
    drawn = np.flatnonzero(rows.any(axis=1))
    sample = rows[drawn[:: 1 + len(drawn) * rows.shape[1] // _PIXELS_LOOKED_AT]].astype(float)
    distinct = np.union1d(sample[:, 0], sample[:, 1:][sample[:, 1:] != sample[:, :-1]])
    if len(distinct) <= 2:
        return "labels"
    whole = bool(np.abs(distinct - np.rint(distinct)).max() <= 0.01)
    steps = np.diff(sample)
    between = ((sample > distinct[0]) & (sample < distinct[-1]))[:, 1:]
    flat = np.mean(steps[between] == 0) if between.any() else 1.0
    shares = sample / full_range(distinct[-1])
    in_range = distinct[0] >= 0 and shares.max() <= 1 and (shares.max() >= 0.5 or not whole)
    grey = (shares > _BLACK) & (shares < _WHITE)
    dark = in_range and np.count_nonzero(grey) / len(sample) * len(drawn) <= values.size / 2
    # A row that only grazes a shape runs along its edge.
    through = shares.max(axis=1) > _WHITE
    edges = np.count_nonzero(np.diff(shares[through] >= 0.5))
    thin = np.count_nonzero(grey[through]) <= _EDGE_PIXELS * edges
    thin &= np.count_nonzero(grey[~through]) <= _EDGE_PIXELS * edges
    if len(distinct) <= _FEW_VALUES:
        # Small whole numbers beside white are classes, however thin.
        is_soft = dark and thin and flat < 0.6 and grey.any() and shares.max() > _WHITE
        return "soft" if is_soft else "labels"
    is_slope = flat < 0.9 and np.median(np.abs(steps[steps != 0])) <= 2
    if whole and flat >= 0.5 and not is_slope and not (dark and thin and grey.any() and flat < 0.6):
        return "labels"
    if not dark:
        commonest = np.unique(sample, return_counts=True)[1].max()
        return "labels" if whole and flat >= 0.5 and commonest > sample.size / 3 else "scan"
    if thin and shares.max() > _WHITE and np.mean(shares[shares >= 0.5] > _WHITE) > 0.25:
        return "soft"
    turns = (steps[:, 1:] * steps[:, :-1] < 0)[grey[:, 1:-1]]
    return "probabilities" if not turns.size or turns.mean() < 0.25 else "dark scan"


def full_range(highest: float) -> float:
    """The value of white, or of certainty, in an array whose highest value is this."""
    return 1.0 if highest <= 1 else 255.0 if highest <= 255 else 65535.0


def labels_or_cut(
    path: Path, stored: NDArray[Any], threshold: float | None, step: float = 0
) -> Raster:
    """Whole numbers are labels, and fractions that look like probabilities are cut."""
    try:
        return Raster(as_labels(path, stored, step))
    except InputError:
        if not 0 <= stored.min() <= stored.max() <= 1:
            raise
        if threshold is None and kind_of(stored) not in ("soft", "probabilities"):
            raise
    return Raster(cut(stored, threshold), (f"fractions were cut at {threshold or 0.5:g}.",))


def cut(values: NDArray[Any], threshold: float | None) -> LabelMap:
    """1 where the values reach this share of their full range: by default, half."""
    least = (threshold or 0.5) * full_range(float(values.max()))
    return np.ascontiguousarray(values >= least).view(np.uint8)
