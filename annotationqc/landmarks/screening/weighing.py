"""Where the images and the other landmarks together put a moving point, and how far off it is."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from annotationqc.landmarks.pairs import LandmarkPairs, Points
from annotationqc.landmarks.screening.image_survey import Survey
from annotationqc.landmarks.screening.patches import Block

_SHARPNESS = 18.0
"""The log-likelihood of a position is this times the Fisher transform of its similarity."""
_TAILS = 4.0
"""Degrees of freedom of Student's t. A Gaussian prior would overrule the images where tissue
slides."""
_SLIDING = 6.0
"""However far from the prediction, the prior's logarithm falls by no more than this: tissue that
slides may go anywhere, and then the images alone decide."""
_PRIOR_SCALE = 0.5
"""Gives that t the variance of the prediction."""
_HAND = 12**-0.5
"""In voxels: no hand is expected to do better than rounding to a voxel."""
_WORTH_WEIGHING = 0.5
"""A landmark whose best match is below this share of the case's usual one gives no evidence."""
_SEARCHED = 0.6
"""A prediction beyond this share of the search gets a window of its own."""
_NEGLIGIBLE = 14.0


@dataclass(frozen=True)
class Weighed:
    """One landmark. Both scores are about standard deviations of the moving point's miss."""

    image_score: float
    joint_score: float
    """With the prediction as the prior."""
    best: Points
    voxels: float
    """From the mark to `best`, along the axis on which that is most voxels."""
    gain: float
    """How much better the images match at `best` than at the mark, as a log-likelihood."""
    matches: bool
    """Whether the images match at the mark about as well as at the case's other marks."""


@dataclass(frozen=True, eq=False)
class _Candidates:
    offsets: Block
    """From the moving point, in voxels along the lattice, with an axis in each row."""
    likelihood: Block
    posterior: Block
    """Both are logarithms."""
    at_mark: float


def weigh(
    survey: Survey,
    pairs: LandmarkPairs,
    predicted: Points,
    spreads: Points,
    advance: Callable[[int], None],
) -> list[Weighed | None]:
    """For each row, or None where its patches give no evidence. `spreads` are in RAS."""
    scales = _Scales(survey)

    def candidates(row: int, maps: Block) -> _Candidates | None:
        points = pairs.fixed[row], pairs.moving[row], predicted[row]
        return scales.candidates(maps, *points, spreads[row])

    surveyed = dict(zip(survey.rows.tolist(), survey.maps, strict=True))
    sample = {row: candidates(row, maps) for row, maps in surveyed.items()}
    scatter = scales.scatter([each for each in sample.values() if each])
    weighed = []
    for row in range(len(pairs)):
        advance(row)
        if row in sample:
            found = sample[row]
        else:
            found = candidates(row, survey.matcher.similarity(pairs.fixed[row], pairs.moving[row]))
        weighed.append(scales.weighed(found, pairs.moving[row], scatter) if found else None)
    return weighed


class _Scales:
    """What all landmarks of a case are weighed with."""

    def __init__(self, survey: Survey) -> None:
        self._matcher = matcher = survey.matcher
        lattice = matcher.lattice
        self._middle = survey.middle
        self._weights = survey.weights(survey.middle)
        self._least = _WORTH_WEIGHING * survey.typical(self._weights, survey.middle)
        self._to_ras = (lattice.moving * matcher.voxel_steps)[:, lattice.patch > 0]
        self._from_ras = np.linalg.pinv(self._to_ras)
        self._shifts = (self._from_ras @ matcher.shifts.T).astype(np.float32)
        self._reach = self._shifts.max(axis=1)

    def candidates(
        self, maps: Block, fixed: Points, moving: Points, predicted: Points, spread: Points
    ) -> _Candidates | None:
        offsets, similarity = self._shifts, self._weights @ maps
        at_mark = float(similarity[self._middle])
        expected = self._from_ras @ (predicted - moving)
        if (np.abs(expected) > _SEARCHED * self._reach).any():
            further = self._shifts + expected.astype(np.float32)[:, None]
            new = (np.abs(further) > self._reach[:, None]).any(axis=0)
            there = self._weights @ self._matcher.similarity(fixed, predicted)
            offsets = np.hstack([offsets, further[:, new]])
            similarity = np.concatenate([similarity, there[new]])
        if similarity.max() <= self._least:
            return None
        covariance = _PRIOR_SCALE * self._from_ras @ spread @ self._from_ras.T
        whiten = np.linalg.inv(np.linalg.cholesky(covariance + _HAND**2 * np.eye(len(expected))))
        misses = whiten.astype(np.float32) @ (offsets - expected.astype(np.float32)[:, None])
        likelihood = _log_likelihood(similarity)
        prior = np.logaddexp(_log_student(misses), np.float32(-_SLIDING))
        return _Candidates(offsets, likelihood, likelihood + prior, at_mark)

    def scatter(self, sample: list[_Candidates]) -> Block:
        """Along each axis, the standard deviation of the case's marks around the best positions."""
        misses, doubts = np.zeros((2, max(len(sample), 1), len(self._reach)))
        for row, found in enumerate(sample):
            offsets, chances = _plausible(found.offsets, found.posterior)
            misses[row] = offsets @ chances
            doubts[row] = np.square(offsets - misses[row][:, None]) @ chances
        # A few landmarks say little about each axis, so axes with like voxels are pooled.
        lengths = np.linalg.norm(self._to_ras, axis=0)
        alike = np.abs(np.log(lengths[:, None] / lengths)) < 0.4
        seen = np.array([(1.48 * np.median(np.abs(misses[:, axes]))) ** 2 for axes in alike])
        own = np.maximum(seen - np.median(doubts, axis=0), seen / 2)
        return np.asarray(np.sqrt(np.maximum(own, _HAND**2)), np.float32)

    def weighed(self, found: _Candidates, moving: Points, scatter: Block) -> Weighed:
        offsets = found.offsets / scatter[:, None]
        joint, best = _miss(offsets, found.posterior)
        nearest = np.square(offsets - best[:, None]).sum(axis=0).argmin()
        return Weighed(
            image_score=_miss(offsets, found.likelihood)[0],
            joint_score=joint,
            best=moving + self._to_ras @ (best * scatter),
            voxels=float(np.abs(best * scatter).max()),
            gain=float(found.likelihood[nearest] - found.likelihood[self._middle]),
            matches=found.at_mark > self._least,
        )


def _miss(offsets: Block, log_chances: Block) -> tuple[float, Block]:
    """How much less likely a sound mark is at zero than at the best position, and that position.

    The first is given as the distance at which a single t would be that much less likely.
    """
    offsets, chances = _plausible(offsets, log_chances)

    def nearness(point: Block) -> Block:
        return chances * np.exp(_log_student(offsets - point[:, None]))

    best = offsets[:, chances.argmax()]
    for _ in range(2):
        pulls = nearness(best)
        best = offsets @ pulls / pulls.sum()
    ratio = float(nearness(best).sum()) / max(float(nearness(0 * best).sum()), 1e-36)
    return (_TAILS * max(ratio ** (2 / (_TAILS + len(best))) - 1, 0)) ** 0.5, best


def _plausible(offsets: Block, log_chances: Block) -> tuple[Block, Block]:
    relative = log_chances - log_chances.max()
    kept = relative > -_NEGLIGIBLE
    chances = np.exp(relative[kept])
    return offsets.compress(kept, axis=1), chances / chances.sum()


def _log_likelihood(similarity: Block) -> Block:
    return np.asarray(_SHARPNESS * np.arctanh(similarity.clip(-0.95, 0.95)))


def _log_student(misses: Block) -> Block:
    squares = np.einsum("an,an->n", misses, misses)
    return np.asarray(-(_TAILS + len(misses)) / 2 * np.log(1 + squares / _TAILS))
