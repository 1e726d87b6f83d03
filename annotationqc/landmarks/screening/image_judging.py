"""From what the images say to each landmark's category and reason."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from annotationqc.images.grid import Image
from annotationqc.landmarks.pairs import Points
from annotationqc.landmarks.screening.image_fit import images_fit
from annotationqc.landmarks.screening.image_survey import STRONG, Survey
from annotationqc.landmarks.screening.judging import LIKELY_SCORE, UNSURE_SCORE, length_text
from annotationqc.landmarks.screening.patches import Scan, choose_lattice
from annotationqc.landmarks.screening.prediction import Prediction
from annotationqc.landmarks.screening.rigid import turn_between
from annotationqc.landmarks.screening.similarity import Matcher
from annotationqc.landmarks.screening.verdicts import (
    CaseResult,
    Category,
    ImageEvidence,
    ImagesFit,
    LandmarkResult,
)
from annotationqc.landmarks.screening.weighing import Weighed, weigh

_REACH = 3.0
"""The search goes this many median misses from a point."""
_WIDEST_MISFIT = 0.1
_ONE_VOXEL = 1.1
_BETTER = 1.0
"""The gain in log-likelihood from which the images are said to match better."""
_CLEARING_SCORE = 2.0
_SAME_PLACE = 1e-3


def judge_with_images(
    result: CaseResult,
    prediction: Prediction,
    spreads: Points,
    images: tuple[Image, Image],
    advance: Callable[[int], None],
) -> CaseResult:
    """`result` is geometry's, and `spreads` are what it judged the misses against."""
    pairs = result.case.pairs
    fixed, moving = map(Scan, images)
    if reason := _cannot_compare(fixed, moving):
        return replace(result, images_fit=ImagesFit(reason=reason))
    miss = np.median(np.linalg.norm(prediction.misses, axis=1))
    reach = _REACH * miss * min(1, _WIDEST_MISFIT / max(prediction.misfit, 1e-9))
    lattice = choose_lattice(fixed.grid, moving.grid, turn_between(pairs, prediction.motion), reach)
    survey = Survey.of(Matcher(fixed, moving, lattice), pairs)
    fit = images_fit(survey, pairs)
    if not fit.fits:
        return replace(result, images_fit=fit)
    to_axes = prediction.axes @ prediction.motion.rotation.T
    weighed = weigh(survey, pairs, prediction.moving, to_axes.T @ spreads @ to_axes, advance)
    likeness = survey.typical(survey.weights(survey.middle), survey.middle)
    landmarks = tuple(
        _judged(found, _evidence(each, point, found.score, likeness), pairs.unit) if each else found
        for found, each, point in zip(result.landmarks, weighed, pairs.moving, strict=True)
    )
    return replace(result, landmarks=landmarks, images_fit=fit)


def carry_over(before: CaseResult, geometry: CaseResult) -> CaseResult:
    """`geometry` with what the images said `before`, wherever that still holds."""
    old, new = before.case.pairs, geometry.case.pairs
    rows = {number: row for row, number in enumerate(old.numbers)}
    landmarks = list(geometry.landmarks)
    for row, number in enumerate(new.numbers):
        said = before.landmarks[rows[number]].images if number in rows else None
        if said is None or math.dist(old.fixed[rows[number]], new.fixed[row]) > _SAME_PLACE:
            continue
        if math.dist(old.moving[rows[number]], new.moving[row]) <= _SAME_PLACE:
            landmarks[row] = _judged(landmarks[row], said, new.unit)
        elif math.dist(said.best, new.moving[row]) <= _SAME_PLACE and said.better:
            taken = ImageEvidence(0.0, 0.0, said.best, 0.0, "normal", bears_out=True)
            landmarks[row] = _judged(landmarks[row], taken, new.unit)
    return replace(geometry, landmarks=tuple(landmarks), images_fit=before.images_fit)


def _cannot_compare(fixed: Scan, moving: Scan) -> str:
    if not 2 <= fixed.dimensions == moving.dimensions:
        return "The images are not both pictures or both volumes, so they cannot be compared."
    if not (fixed.contrast and moving.contrast):
        return "An image is blank, or is a mask."
    if np.array_equal(fixed.survey, moving.survey) and np.allclose(
        fixed.grid.ijk_to_ras, moving.grid.ijk_to_ras
    ):
        return "The fixed and the moving image are the same. Was one image given twice?"
    return ""


def _evidence(weighed: Weighed, moving: Points, geometry: float, likeness: float) -> ImageEvidence:
    """The more alike the images are at the case's marks, the more they count against geometry."""
    scores = geometry, weighed.joint_score, weighed.image_score
    score = float(np.interp(likeness, (0, STRONG, 2 * STRONG), scores))
    is_clear = likeness >= STRONG and weighed.image_score < _CLEARING_SCORE
    category: Category = "normal"
    if weighed.voxels > _ONE_VOXEL and score >= UNSURE_SCORE:
        category = "likely" if score >= LIKELY_SCORE else "unsure"
    r, a, s = weighed.best.tolist()
    return ImageEvidence(
        score=weighed.image_score,
        combined_score=score,
        best=(r, a, s),
        distance=math.dist(weighed.best, moving),
        category=category,
        better=weighed.gain >= _BETTER,
        bears_out=weighed.matches and is_clear,
    )


def _judged(found: LandmarkResult, images: ImageEvidence, unit: str) -> LandmarkResult:
    """`found` is geometry's."""
    found = replace(found, images=images)
    geometry = found.reason[0].lower() + found.reason[1:]
    if images.category != "normal":
        away = length_text(images.distance, unit)
        said = (
            f"The images match better {away} away"
            if images.better
            else f"The images match about as well {away} away, nearer to the prediction"
        )
        if found.slip:
            reason = f"{found.reason}. {said}"
        else:
            reason = f"{said}. By its position alone: {geometry}"
        return replace(found, category=images.category, kind=found.kind or "local", reason=reason)
    if not found.flagged:
        return found
    if images.bears_out:
        reason = (
            "Cleared by the images, which match where it is marked. By its position alone it "
            f"would be {found.category}: {geometry}"
        )
        found = replace(found, slip="", swapped_with=None, cleared=True)
        return replace(found, category="normal", kind="", reason=reason)
    return replace(found, category="unsure", reason=f"{found.reason}. The images do not settle it")
