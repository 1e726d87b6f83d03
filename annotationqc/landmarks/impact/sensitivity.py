"""A sensitivity analysis: does a benchmark's verdict depend on its doubtful landmarks?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from annotationqc.errors import InputError
from annotationqc.landmarks.curation.rated import BAD_RATING, RatedLandmarks
from annotationqc.landmarks.impact.methods import Errors
from annotationqc.landmarks.pairs import Case, Points
from annotationqc.landmarks.screening.distribution import declustering_weights
from annotationqc.landmarks.screening.verdicts import CaseResult
from annotationqc.stats.intervals import (
    UNBOUNDED,
    Estimate,
    Estimates,
    estimates,
    ratio,
    sum_by_patient,
)

ANALYSES = {
    "all": "All landmarks",
    "without_badly_rated": "Without the badly rated",
    "without_flagged": "Without the flagged",
    "declustered": "Weighted to undo clustering",
}
CAUTION = (
    "This is a sensitivity analysis, not a corrected benchmark: dropping landmarks for being "
    "unsmooth favours smooth methods."
)
_TIE_DECIMALS = 9


@dataclass(frozen=True)
class Analysis:
    """Each error is the mean over cases of the case's mean. Dictionaries are by method."""

    name: str
    landmarks: int
    cases: int
    initial: Estimate
    """Before registration."""
    errors: dict[str, Estimate]
    changes: dict[str, Estimate]
    """From the error with all landmarks, on the same cases."""
    differences: dict[tuple[str, str], Estimate]
    """The first method's error minus the second's."""
    ranks: dict[str, int]
    ranking_changed: bool

    @property
    def best_first(self) -> list[str]:
        return sorted(self.ranks, key=self.ranks.__getitem__)

    def gap(self, a: str, b: str) -> Estimate:
        """The error of `a` minus that of `b`."""
        if (a, b) in self.differences:
            return self.differences[a, b]
        found = self.differences[b, a]
        return replace(found, value=-found.value, low=-found.high, high=-found.low)


@dataclass(frozen=True)
class Measured:
    """All that the analyses rest on, for a report."""

    results: Sequence[CaseResult]
    errors: Mapping[str, Mapping[Case, Errors]]
    weights: Sequence[Mapping[str, Points]]
    """For each of the results."""
    analyses: Sequence[Analysis]
    unit: str
    rated: RatedLandmarks | None
    bad_rating: float

    def case_means(self, method: str) -> list[float]:
        """With all landmarks, for each of the results."""
        return [
            float(self.errors[method][result.case].values[weights["all"] > 0].mean())
            for result, weights in zip(self.results, self.weights, strict=True)
            if weights["all"].any()
        ]


def landmark_weights(
    result: CaseResult,
    measured: NDArray[np.bool_],
    rated: RatedLandmarks | None,
    bad_rating: float = BAD_RATING,
) -> dict[str, Points]:
    """How much each landmark counts in each analysis. Without ratings, theirs is left out.

    Only `measured` landmarks, which every method's transform covers, count at all.
    """
    case, rows = result.case, range(len(result.landmarks))
    weights = {"all": np.ones(len(rows))}
    if rated is not None:
        means = [rated.mean(case, row) for row in rows]
        kept = [mean is None or mean > bad_rating for mean in means]
        weights["without_badly_rated"] = np.array(kept, dtype=float)
    weights["without_flagged"] = np.array([not f.flagged for f in result.landmarks], dtype=float)
    weights["declustered"] = np.zeros(len(rows))
    if measured.sum() > 1:
        spread = declustering_weights(case.pairs.fixed[measured])
        weights["declustered"][measured] = spread * measured.sum()
    return {name: each * measured for name, each in weights.items()}


def analyse(
    results: Sequence[CaseResult],
    errors: Mapping[str, Sequence[Points]],
    weights: Sequence[Mapping[str, Points]],
) -> list[Analysis]:
    """`errors` has each method's errors for every case; `weights` are `landmark_weights`."""
    if len(units := {result.case.pairs.unit for result in results}) > 1:
        raise InputError(f"Errors in {' and '.join(sorted(units))} cannot be averaged together.")
    methods = list(errors)
    initial = [np.linalg.norm(result.case.pairs.displacements, axis=1) for result in results]
    by_case = [np.nan_to_num(each) for each in zip(*errors.values(), initial, strict=True)]
    patients = [result.case.patient or (result.case.name,) for result in results]
    resampled = "patients" if any(result.case.patient for result in results) else "cases"
    first, second = np.triu_indices(len(methods), 1)

    def over_cases(
        values: Points, used: NDArray[np.bool_], limits: tuple[float, float] = UNBOUNDED
    ) -> Estimates:
        parts = np.stack([values, np.ones_like(values)], axis=-1) * used[:, None, None]
        return estimates(sum_by_patient(parts, patients), ratio, limits=limits, units=resampled)

    def case_means(name: str) -> Points:
        shares = (each[name] / (each[name].sum() or 1) for each in weights)
        return np.array([values @ share for values, share in zip(by_case, shares, strict=True)])

    baseline = case_means("all")[:, :-1]
    analyses: list[Analysis] = []
    for name in weights[0]:
        used = np.array([each[name].any() for each in weights])
        means = case_means(name)
        *found, before = over_cases(means, used, (0, np.inf))
        means = means[:, :-1]
        values = np.nan_to_num([each.value for each in found]).round(_TIE_DECIMALS)
        ranks = dict(
            zip(methods, (1 + (values < values[:, None]).sum(axis=1)).tolist(), strict=True)
        )
        differences = over_cases(means[:, first] - means[:, second], used)
        analyses.append(
            Analysis(
                name=name,
                landmarks=sum(int(np.count_nonzero(each[name])) for each in weights),
                cases=int(used.sum()),
                initial=before,
                errors=dict(zip(methods, found, strict=True)),
                changes=dict(zip(methods, over_cases(means - baseline, used), strict=True)),
                differences=dict(zip(combinations(methods, 2), differences, strict=True)),
                ranks=ranks if used.any() else {},
                ranking_changed=bool(analyses and used.any() and ranks != analyses[0].ranks),
            )
        )
    return analyses
