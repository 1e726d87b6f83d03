"""In which directions each landmark scatters, and which raters place it aside by habit."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtri, fdtrc

from annotationqc.landmarks.placements.compared import Comparison
from annotationqc.landmarks.placements.errors import patient_sums, resampled
from annotationqc.landmarks.placements.groups import length, rater_means
from annotationqc.landmarks.placements.placed import Floats, Mask, Placements, Rows
from annotationqc.landmarks.reading.formats import tps
from annotationqc.stats.intervals import MIN_PATIENTS, Estimate, Estimates, estimates, ratio

_LEVEL = 0.05
_WORTH_A_TALK = 0.75
"""Of the usual distance between raters in the dataset."""
_STANDS_OUT = 0.75
"""Of the largest offset on that landmark, since one rater's habit shifts the others' offsets."""
_BODY = (
    ("to the patient's left", "to the patient's right"),
    ("further back", "further forward"),
    ("lower", "higher"),
)
_PICTURE = (("to the right in the picture", "to the left in the picture"), ("lower", "higher"))


@dataclass(frozen=True, eq=False)
class Scatter:
    label: str
    covariance: Floats
    """(D, D), of one placement about the landmark's place, along R, A and S."""
    axes: Floats
    """(D, D): a unit vector in each row, the longest axis first."""
    sd: tuple[Estimate, ...]
    """Along each axis."""

    @property
    def radii(self) -> Floats:
        """The semi-axes of the ellipse or ellipsoid that holds 95% of normal placements."""
        return np.asarray(
            np.sqrt(chdtri(len(self.sd), _LEVEL)) * np.array([each.value for each in self.sd])
        )


@dataclass(frozen=True, eq=False)
class Offset:
    rater: str
    label: str
    along: tuple[Estimate, ...]
    """The mean step from the other raters' mean, along R, A and, in 3D, S."""
    size: float
    direction: str
    p: float
    """Of Hotelling's test over patients, after Holm's correction. NaN with too few of them."""
    systematic: bool


def deviations(comparison: Comparison) -> tuple[Floats, Rows]:
    """Steps from the mean that scatter as single placements do, without slips; and their rows."""
    placements = comparison.placements
    used = comparison.of_role("rater", "reference") & _sound(comparison)
    mean, _, raters = rater_means(placements, placements.points, used)
    rows = np.flatnonzero(used & (raters[placements.site] > 1))
    site = placements.site[rows]
    # A mean that includes the point lies closer to it than the landmark does.
    widened = np.sqrt(raters[site] / (raters[site] - 1))[:, None]
    return ((placements.points[rows] - mean[site]) * widened)[:, : placements.dimensions], rows


def landmark_scatter(comparison: Comparison) -> list[Scatter]:
    """Each landmark's ellipse or ellipsoid of scatter, without its likely slips.

    Args:
        comparison: From `compare_placements`.

    Returns:
        For each landmark that two raters placed: `label`, `covariance`, `axes`, the estimates `sd`
        along those, and the 95% semi-axes `radii`.
    """
    placements = comparison.placements
    steps, rows = deviations(comparison)
    size = placements.dimensions
    products = (steps[:, :, None] * steps[:, None]).reshape(len(rows), size * size)
    parts = np.column_stack([products, np.ones(len(rows))])
    summed = patient_sums(placements, parts, rows, placements.label[rows], len(placements.labels))

    def covariance(totals: Floats) -> Floats:
        flat = totals[..., :-1] / np.maximum(totals[..., -1:], 0.5)
        return flat.reshape(*flat.shape[:-1], size, size)

    def sd_along(axis: int) -> Estimates:
        return estimates(
            summed,
            lambda totals: np.sqrt(np.linalg.eigvalsh(covariance(totals))[..., -1 - axis].clip(0)),
            limits=(0, np.inf),
            units=resampled(placements),
        )

    found = []
    matrices = covariance(summed.sum(axis=0))
    for label, matrix, *sd in zip(
        placements.labels, matrices, *map(sd_along, range(size)), strict=True
    ):
        if sd[0].n:
            axes = np.linalg.eigh(matrix)[1].T[::-1]
            axes *= np.sign(axes[range(size), np.abs(axes).argmax(axis=1)])[:, None]
            found.append(Scatter(label, matrix, axes + 0.0, tuple(sd)))
    return found


def rater_offsets(comparison: Comparison) -> list[Offset]:
    """How each rater's placements of each landmark lie from the others' mean, without likely slips.

    Args:
        comparison: From `compare_placements`.

    Returns:
        Rows with `rater`, `label`, the estimates `along` R, A and S, `size`, `direction` in words,
        `p`, and `systematic` for the offsets that are both certain and large.
    """
    placements = comparison.placements
    size, labels = placements.dimensions, len(placements.labels)
    sound = _sound(comparison)
    people = comparison.of_role("rater", "reference") & sound
    steps = (placements.points - rater_means(placements, placements.points, people)[1])[:, :size]
    offsets = []
    for number, rater in enumerate(placements.raters):
        rows = np.flatnonzero((placements.rater == number) & sound & ~np.isnan(steps[:, 0]))
        parts = np.stack([steps[rows], np.ones_like(steps[rows])], axis=-1)
        summed = patient_sums(placements, parts, rows, placements.label[rows], labels)
        along = estimates(summed.reshape(len(summed), -1, 2), ratio, units=resampled(placements))
        for label in np.unique(placements.label[rows]):
            own = tuple(along.among(slice(label * size, (label + 1) * size)))
            step = np.array([each.value for each in own])
            words, p = _direction(placements, step), _hotelling(summed[:, label])
            offsets.append(
                Offset(rater, placements.labels[label], own, float(length(step)), words, p, False)
            )
    return _with_verdicts(comparison, offsets)


def seen_as_picture(placements: Placements) -> tuple[int, int] | None:
    """For 2D points of pictures, the signs that turn R and A into right and up."""
    first = placements.lists[0]
    stored, turned = first.points.stored, first.points.stored_to_ras[0, 0] < 0
    if placements.dimensions == 3 or stored is None or not turned:
        return None
    return -1, -1 if stored.format == tps.FORMAT and stored.to_frame is None else 1


def _sound(comparison: Comparison) -> Mask:
    """A pair that disagrees stays in: nobody's slip is known, and a hard landmark is wide."""
    return np.array(comparison.category) != "likely"


def _direction(placements: Placements, step: Floats) -> str:
    words: tuple[tuple[str, str], ...] = _BODY
    if signs := seen_as_picture(placements):
        words = _PICTURE[0], _PICTURE[1][:: signs[1]]  # type: ignore[assignment]
    main = [axis for axis in np.argsort(-np.abs(step)) if abs(step[axis]) > length(step) / 2]
    return " and ".join(words[axis][int(step[axis] > 0)] for axis in main)


def _hotelling(summed: Floats) -> float:
    """From each patient's (sum, count) along each axis."""
    means = ratio(summed[summed[:, 0, 1] > 0])
    count, size = means.shape
    if count < MIN_PATIENTS:
        return np.nan
    mean = means.mean(axis=0)
    square = count * mean @ np.linalg.solve(np.cov(means.T) + 1e-12 * np.eye(size), mean)
    return float(fdtrc(size, count - size, square * (count - size) / (size * (count - 1))))


def _with_verdicts(comparison: Comparison, offsets: list[Offset]) -> list[Offset]:
    p = np.array([each.p for each in offsets])
    tested = np.argsort(p)[: np.isfinite(p).sum()]
    p[tested] = np.maximum.accumulate(p[tested] * np.arange(len(tested), 0, -1)).clip(max=1)
    roles = dict(zip(comparison.placements.raters, comparison.roles, strict=True))
    largest: dict[str, float] = {}
    for each in offsets:
        if roles[each.rater] != "algorithm":
            largest[each.label] = max(largest.get(each.label, 0), each.size)
    least = _WORTH_A_TALK * float(np.median(comparison.usual))
    return [
        replace(
            each,
            p=float(value),
            systematic=bool(
                value < _LEVEL and each.size >= max(least, _STANDS_OUT * largest.get(each.label, 0))
            ),
        )
        for each, value in zip(offsets, p, strict=True)
    ]
