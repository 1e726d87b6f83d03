"""Scores every landmark by how far it lies from where the others predict."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from annotationqc.landmarks.pairs import Case, LandmarkPairs
from annotationqc.landmarks.results import CaseResult, Category, LandmarkResult
from annotationqc.progress import Progress, no_progress

MIN_TO_JUDGE = 6


def screen_dataset(
    cases: Sequence[Case], *, progress: Progress = no_progress
) -> tuple[CaseResult, ...]:
    """One result for each case, in the same order."""
    results = []
    for done, case in enumerate(cases):
        progress(done, len(cases), case.name)
        results.append(_screen_case(case))
    progress(len(cases), len(cases), "Screened")
    return tuple(results)


def rescreen(result: CaseResult, pairs: LandmarkPairs) -> CaseResult:
    """The case with its points moved, on its dataset's scale. Overrides are not carried over."""
    return _screen_case(replace(result.case, pairs=pairs))


def _screen_case(case: Case) -> CaseResult:
    pairs = case.pairs
    if len(pairs) < MIN_TO_JUDGE:
        note = f"Too few landmarks to judge: {len(pairs)}, where {MIN_TO_JUDGE} are needed."
        return CaseResult(case, (LandmarkResult(np.nan, reason=note),) * len(pairs), note=note)
    neighbours = KDTree(pairs.fixed).query(pairs.fixed, 5)[1][:, 1:]
    predicted = pairs.fixed + np.median(pairs.displacements[neighbours], axis=1)
    misses = np.linalg.norm(pairs.moving - predicted, axis=1)
    typical = max(float(np.median(misses)), 1e-6)
    landmarks = []
    for miss, point in zip(misses.tolist(), predicted.tolist(), strict=True):
        score = miss / typical
        category: Category = "likely" if score > 4 else "unsure" if score > 3 else "normal"
        reason = f"{miss:.1f} {pairs.unit} from where its neighbours predict"
        kind = "" if category == "normal" else "local"
        landmarks.append(LandmarkResult(score, category, kind, reason, tuple(point)))
    return CaseResult(case, tuple(landmarks))
