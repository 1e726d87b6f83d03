"""Whether a case's images fit its landmarks at all and, where they do not, the likely cause."""

from dataclasses import replace

import numpy as np

from annotationqc.landmarks.pairs import LandmarkPairs, Points
from annotationqc.landmarks.screening import faults
from annotationqc.landmarks.screening.image_survey import CONVINCING, FEWEST_SEEN, STRONG, Survey
from annotationqc.landmarks.screening.patches import Scan
from annotationqc.landmarks.screening.verdicts import ImagesFit, Point

_AT_THE_PEAK = 0.8
_MENDED_CORRELATION = 0.6
_MENDING_GAIN = 0.15
_POOR_CORRELATION = 0.4
_ALIKE = 0.12
_QUANTILES = (0.1, 0.25, 0.5, 0.75, 0.9, 0.98)
_SHIFT_VOXELS = 0.75
_WEAK_SHIFT_STEPS = 2.0
_SHIFT_GAIN = 0.1
_SHIFT_SHARE = 0.8
_REVERSED = 0.4


def images_fit(survey: Survey, pairs: LandmarkPairs) -> ImagesFit:
    """Only a remedy that works, or images of one kind that plainly differ, raise an alarm."""
    fixed, moving = survey.matcher.fixed, survey.matcher.moving
    if stretched := faults.stretch_fault(pairs, fixed.grid, moving.grid):
        return _faulty("The landmarks' distances contradict the images' headers", stretched)
    weights, best = survey.weights(survey.middle), survey.best_shift()
    offset = survey.matcher.shifts[best]
    shifted = _is_shifted(survey, best)
    fits = ImagesFit(True, "The images match at the landmarks.", offset=_point(offset))
    # Tissue moves alike in nearby slices, so the images alone hardly show a wrong slice spacing.
    slices = faults.slices_between(pairs, fixed.grid)
    off_slices = slices > 0.6 and abs(slices - round(slices)) > 0.05
    if weights.any() and not (shifted or off_slices) and _at_the_peaks(survey):
        return fits

    probe = faults.Probe(survey.matcher, pairs)
    now, alike = probe.correlation(faults.Fault()), _alike(fixed, moving)
    fault = faults.likeliest_fault(probe, search=alike or _is_one_modality(survey))
    mended = probe.correlation(fault)
    if mended >= max(_MENDED_CORRELATION, now + _MENDING_GAIN / (2 if off_slices else 1)):
        seen = f"The images correlate by {now:.2f} at the landmarks, where {mended:.2f} is possible"
        return _faulty(seen, fault)
    if shifted:
        fault = faults.shift_fault(offset, moving.grid, pairs.unit)
        # Exchanged images reverse the displacement, which looks like a shift of twice its length.
        reversal = offset + 2 * np.median(pairs.displacements, axis=0)
        if np.linalg.norm(reversal) < _REVERSED * np.linalg.norm(offset):
            fault = replace(
                fault,
                cause=f"{faults.EXCHANGED.cause}, or {fault.cause}",
                remedy=f"Check which image is which. {fault.remedy}",
            )
        return _faulty("The images match better beside the landmarks than at them", fault)
    if weights.any():
        return fits
    if survey.seen.sum() < FEWEST_SEEN:
        return ImagesFit(reason="At the landmarks, the images are flat or show nothing.")
    if alike and now < _POOR_CORRELATION:
        return ImagesFit(
            False,
            f"The images look alike in kind, but correlate by only {now:.2f} at the landmarks, "
            "and no shift, mirror or spacing mends that. One may be another patient's scan.",
            "Check that both images belong to this case, and that the points pair in this order.",
        )
    return ImagesFit(reason="The images are too unlike to tell whether they fit the landmarks.")


def _faulty(seen: str, fault: faults.Fault) -> ImagesFit:
    offset = None if fault.offset is None else _point(fault.offset)
    return ImagesFit(False, f"{seen}. Likely cause: {fault.cause}.", fault.remedy, offset)


def _at_the_peaks(survey: Survey) -> bool:
    weights = survey.weights(survey.middle)
    peaks = (weights @ survey.maps[survey.seen]).max(axis=1)
    return bool(survey.typical(weights, survey.middle) >= _AT_THE_PEAK * np.median(peaks))


def _is_one_modality(survey: Survey) -> bool:
    """Whether patches find a close likeness nearby, wherever the marks are."""
    return bool(survey.seen.any() and np.median(survey.maps[survey.seen, 0].max(axis=1)) > STRONG)


def _is_shifted(survey: Survey, shift: int) -> bool:
    """Whether nearly all landmarks match better at one shift, of more than rounding explains."""
    weights, matcher = survey.weights(shift), survey.matcher
    if not weights.any():
        return False
    lattice, maps = matcher.lattice, survey.maps[survey.seen]
    gains = (maps[:, :, shift] - maps[:, :, survey.middle]) @ weights
    if np.median(gains) < _SHIFT_GAIN or np.mean(gains > 0) < _SHIFT_SHARE:
        return False
    steps = np.linalg.solve(lattice.moving, matcher.shifts[shift])
    if survey.typical(weights, shift) >= STRONG:
        return bool((np.abs(steps) >= _SHIFT_VOXELS * matcher.voxel_steps).any())
    # Two modalities can show one edge in slightly different places.
    sure = np.abs(survey.strength(shift)).min() >= 1.25 * CONVINCING
    return bool(sure and np.linalg.norm(steps) >= _WEAK_SHIFT_STEPS)


def _alike(fixed: Scan, moving: Scan) -> bool:
    """By the shape of their histograms. Stains can be alike in that and share no detail."""
    if fixed.is_colour or moving.is_colour or not (fixed.contrast and moving.contrast):
        return False
    first, second = (
        (np.quantile(scan.survey, _QUANTILES) - scan.survey.mean()) / scan.contrast
        for scan in (fixed, moving)
    )
    return bool(np.abs(first - second).mean() < _ALIKE)


def _point(vector: Points) -> Point:
    r, a, s = (vector + 0.0).tolist()
    return r, a, s
