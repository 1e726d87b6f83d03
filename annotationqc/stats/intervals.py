"""95% intervals that resample patients: the delete-one-patient jackknife, with Student's t."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

MIN_PATIENTS = 10
UNBOUNDED = (-math.inf, math.inf)
KAPPA_LIMITS = (-1.0, 1.0)
_ROUNDING = 1e-12
_ALL_THE_SAME = "no interval: every resample is the same"


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval. What is undefined is NaN, and `reason` says why."""

    value: float
    low: float = math.nan
    high: float = math.nan
    n: int = 0
    reason: str = ""


@dataclass(frozen=True, eq=False)
class Estimates:
    """Many of `Estimate`, with an array for each field. A table may hold hundreds of thousands."""

    value: Floats
    low: Floats
    high: Floats
    n: NDArray[np.int_]
    reason: NDArray[np.object_]

    @staticmethod
    def of(found: Sequence[Estimate]) -> "Estimates":
        value, low, high = np.reshape([(e.value, e.low, e.high) for e in found], (-1, 3)).T
        sizes, reasons = [e.n for e in found], [e.reason for e in found]
        return Estimates(value, low, high, np.array(sizes, int), np.array(reasons, object))

    def among(self, places: slice) -> "Estimates":
        return Estimates(*(column[places] for column in vars(self).values()))

    def __iter__(self) -> Iterator[Estimate]:
        return map(_estimate, *(column.tolist() for column in vars(self).values()))

    def __getitem__(self, place: int) -> Estimate:
        return _estimate(*(column.item(place) for column in vars(self).values()))


def _estimate(value: float, low: float, high: float, n: int, reason: str) -> Estimate:
    """Two estimates compare as equal only if their NaN is one object."""
    value, low, high = (math.nan if math.isnan(each) else each for each in (value, low, high))
    return Estimate(value, low, high, n, reason)


def sum_by_patient(values: ArrayLike, patients: Sequence[Hashable]) -> Floats:
    """Add up the rows of `values` that belong to one patient, in order of first appearance."""
    rows = np.asarray(values, dtype=float)
    places = {patient: place for place, patient in enumerate(dict.fromkeys(patients))}
    sums = np.zeros((len(places), *rows.shape[1:]))
    np.add.at(sums, np.array([places[patient] for patient in patients], dtype=int), rows)
    return sums


def estimates(
    sums: ArrayLike,
    statistic: Callable[[Floats], Floats],
    *,
    n: ArrayLike | None = None,
    limits: tuple[float, float] = UNBOUNDED,
    units: str = "patients",
    undefined: str = "undefined for these ratings",
) -> Estimates:
    """M estimates at once from `sums`, each patient's sufficient statistics, shaped (P, M, ...).

    `statistic` turns totals shaped (R, M, ...) into values shaped (R, M), with NaN where they are
    `undefined`. A patient whose sums are all zero takes no part in that estimate. `n` is what to
    report as each estimate's size; by default, the patients that took part. Intervals stay within
    `limits`, and reasons call the patients `units`.
    """
    parts = np.asarray(sums, dtype=float)
    present = (parts != 0).any(axis=tuple(range(2, parts.ndim)))
    patients = present.sum(axis=0)
    total = parts.sum(axis=0, keepdims=True)
    few = patients < MIN_PATIENTS
    reasons = np.full(len(patients), "", object)
    with np.errstate(divide="ignore", invalid="ignore"):
        values = statistic(total)[0]
        margins = values * np.nan if few.all() else _margins(statistic(total - parts), present)
        low, high = values - margins, values + margins
    # Of several reasons, the last is given.
    reasons[margins <= _ROUNDING * np.maximum(1, np.abs(values))] = _ALL_THE_SAME
    reasons[~np.isfinite(margins)] = f"no interval: undefined when one of the {units} is left out"
    for count in set(patients[few].tolist()):
        reasons[patients == count] = f"no interval: fewer than {MIN_PATIENTS} {units} ({count})"
    reasons[~np.isfinite(values)] = undefined
    reasons[patients == 0] = "nothing to compare"
    # Some coefficients can fall below their usual range, and then have no lower limit.
    low = np.where(values >= limits[0], np.maximum(low, limits[0]), low)
    high = np.where(values <= limits[1] + _ROUNDING, np.minimum(high, limits[1]), high)
    low, high = np.where(reasons.astype(bool), np.nan, [low, high])
    values = np.where(np.isfinite(values) & (patients > 0), values, np.nan)
    sizes = np.broadcast_to(patients if n is None else n, patients.shape)
    return Estimates(values, low, high, sizes.astype(int), reasons)


def _margins(left_out: Floats, present: NDArray) -> Floats:
    """From the values without each patient in turn."""
    patients = present.sum(axis=0)
    mean = np.where(present, left_out, 0).sum(axis=0) / patients
    squares = np.where(present, (left_out - mean) ** 2, 0).sum(axis=0)
    errors = np.sqrt(squares * (patients - 1) / patients)
    return student_quantile(patients - 1, 0.975) * errors


def student_quantile(freedom: ArrayLike, probability: float) -> Floats:
    """NaN where there are too few patients for an interval, which then needs no slow import."""
    freedom = np.asarray(freedom)
    found, enough = np.full(freedom.shape, np.nan), freedom >= MIN_PATIENTS - 1
    if enough.any():
        from scipy.special import stdtrit

        distinct, places = np.unique(freedom[enough], return_inverse=True)
        found[enough] = stdtrit(distinct, probability)[places]
    return found


def ratio(totals: Floats) -> Floats:
    """The statistic for a mean or a share, whose sufficient statistics are (sum, count)."""
    return totals[..., 0] / totals[..., 1]


def as_share(estimate: Estimate) -> Estimate:
    """Wilson's form of a share's unbounded interval. A symmetric one is too short near 0 and 1."""
    if estimate.reason:
        return estimate
    share, margin = estimate.value, estimate.high - estimate.value
    pull = margin**2 / (share * (1 - share))
    centre, reach = share + pull / 2, math.hypot(margin, pull / 2)
    return replace(estimate, low=(centre - reach) / (1 + pull), high=(centre + reach) / (1 + pull))
