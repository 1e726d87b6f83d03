"""Agreement over a cohort. Every figure is computed when first asked for, without the maps."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations, product

import numpy as np
from numpy.typing import NDArray

from annotationqc.agreement.consensus.case_votes import CohortVotes
from annotationqc.agreement.consensus.fused_case import CaseResult
from annotationqc.agreement.gleason import RULES
from annotationqc.agreement.maps import MAX_LABELS
from annotationqc.agreement.measures.pair_sums import (
    CASES,
    COST,
    Pair,
    PairSums,
    kappa_from_sums,
    margins,
)
from annotationqc.agreement.settings import ANY_RATER, PIXELS, Measure, Settings, without
from annotationqc.errors import InputError
from annotationqc.stats.intervals import (
    KAPPA_LIMITS,
    Estimate,
    Estimates,
    Floats,
    estimates,
    ratio,
    sum_by_patient,
)
from annotationqc.stats.kappa import ONE_CATEGORY, WEIGHTINGS, fleiss_from_sums

_VALUES_AT_ONCE = 2**19


@dataclass(frozen=True)
class Dice:
    pooled: Estimate
    """Of all pixels of the shared cases together."""
    mean: Estimate
    """Over the cases in which either source used the label."""


class Analysis:
    """A source is a rater, an algorithm, a method in `METHODS`, or `without(method, rater)`.

    To change a setting, make a new Analysis of the same votes: it reuses what still holds.
    """

    def __init__(self, votes: CohortVotes, settings: Settings | None = None) -> None:
        self.votes = votes
        self.settings = settings = settings or Settings()
        settings.check_names(votes.raters)
        self.voters = tuple(name for name in votes.raters if name not in settings.not_voting)
        self.raters = (ANY_RATER,) if settings.unmatched_raters else self.voters
        self.algorithms = tuple(name for name in votes.raters if name in settings.algorithms)
        self.weights = cache(self._weights)
        self._kappas: dict[tuple[str, str, Measure], Estimate] = {}
        self.cases = {case.name: CaseResult(case, settings, self.weights) for case in votes.cases}
        cases = list(self.cases.values())
        self.findings = (*votes.findings, *(f for case in votes.cases for f in case.findings))
        self.has_pixels = any(case.table for case in cases)
        if not any(len(case.drawn) > 1 for case in cases):
            problem = "".join(f" {f.case}, {f.rater}: {f.message}" for f in self.findings[:1])
            raise InputError(f"No case has two maps that can be compared.{problem}")
        if not (self.has_pixels or settings.gleason):
            raise InputError("Areas alone give only Gleason scores. Add --gleason, or give maps.")
        self.sums = PairSums(cases, self.voters, settings)
        self.labels = self.sums.labels
        if len(self.labels) > MAX_LABELS:
            raise InputError(f"{len(self.labels)} labels are more than the limit of {MAX_LABELS}.")
        self.methods = tuple(m for m in settings.methods if self.sums.present(m).any())
        reference = [settings.reference] if settings.reference else []
        self.sources = (*self.raters, *self.methods, *self.algorithms, *reference)
        self._patients = [(case.patient, "" if case.patient else case.name) for case in cases]
        self.units = "patients" if any(case.patient for case in cases) else "cases"

    @cached_property
    def measures(self) -> tuple[Measure, ...]:
        scored = product(("score", "group"), RULES, WEIGHTINGS) if self.settings.gleason else ()
        return (PIXELS,) * self.has_pixels + tuple(Measure(*choice) for choice in scored)

    def rater_pairs(self) -> list[Pair]:
        unmatched = self.settings.unmatched_raters
        return [(ANY_RATER, ANY_RATER)] if unmatched else list(combinations(self.raters, 2))

    def pairs(self) -> list[Pair]:
        """Every two sources, and each rater with the consensuses that leave them out."""
        own = [(rater, without(m, rater)) for rater in self.raters for m in self.methods]
        return list(dict.fromkeys([*self.rater_pairs(), *combinations(self.sources, 2), *own]))

    def kappa(self, a: str, b: str, measure: Measure) -> Estimate:
        """Cohen's kappa of two sources.

        Args:
            a: A rater, an algorithm, the reference, or a consensus such as `staple_without_Ann`.
            b: Another.
            measure: What is compared.

        Returns:
            The estimate on the cases that both have, whose number is `n`.
        """
        return self._kappas.get((a, b, measure)) or self.kappas([(a, b)], measure)[0]

    def kappas(self, pairs: Sequence[Pair], measure: Measure) -> list[Estimate]:
        """`kappa` for many pairs at once."""
        missing = [pair for pair in pairs if (*pair, measure) not in self._kappas]
        costs = self.sums.costs(measure)
        for batch in self.batches(missing, len(costs)):
            # numpy adds up a single column in another order, which would change the last digit.
            columns = batch if batch[1:] else [*batch, *batch]
            sums = np.ascontiguousarray(self._stacked(columns, measure))
            found = self.estimate(sums, lambda totals: kappa_from_sums(totals, costs))
            self._kappas.update(zip(((a, b, measure) for a, b in batch), found, strict=False))
        return [self._kappas[a, b, measure] for a, b in pairs]

    def batches(self, pairs: Sequence[Pair], values: int) -> Iterator[Sequence[Pair]]:
        """As many at a time as fit in memory, if each has so many values in every case."""
        step = max(_VALUES_AT_ONCE // (len(self.cases) * values), 1)
        return (pairs[start : start + step] for start in range(0, len(pairs), step))

    def _stacked(self, pairs: Sequence[Pair], measure: Measure) -> Floats:
        if measure.level == "pixel":
            self.sums.prepare(pairs)
        return np.stack([self.sums.kappa_sums(a, b, measure) for a, b in pairs], axis=1)

    def mean_kappa(self, pairs: Sequence[Pair], measure: Measure) -> Estimate:
        """The pairs' kappas, each weighted by its number of cases. `n` counts cases once."""
        if not pairs:
            return Estimate(math.nan, reason="nothing to compare")
        return self.mean_kappa_of(self._stacked(pairs, measure), measure)

    def mean_kappa_of(self, sums: Floats, measure: Measure) -> Estimate:
        """The same, from `kappa_sums` stacked as (cases, pairs, ...)."""
        costs = self.sums.costs(measure)

        def mean(totals: Floats) -> Floats:
            kappas = kappa_from_sums(totals, costs)
            cases = totals[..., CASES] * np.isfinite(kappas)
            shares = cases / cases.sum(axis=-1, keepdims=True)
            return (np.nan_to_num(kappas) * shares).sum(axis=-1)

        return self.estimate(sums[:, None], mean)[0]

    def rater_mean(self, rater: str, measure: Measure) -> Estimate:
        """Against the other raters, head to head."""
        return self.mean_kappa([pair for pair in self.rater_pairs() if rater in pair], measure)

    def raw_agreement(self, a: str, b: str, measure: Measure) -> float:
        """The share of pixels, or of cases, on which two sources say the same."""
        totals = self.sums.kappa_sums(a, b, Measure(measure.level, measure.rule)).sum(axis=0)
        return float(1 - totals[COST] / margins(totals)[0].sum()) if totals[CASES] else math.nan

    def fleiss(self, measure: Measure) -> Estimate:
        sums, costs = self.sums.fleiss_sums(measure), self.sums.costs(measure)
        return self.estimate(sums[:, None], lambda totals: fleiss_from_sums(totals, costs))[0]

    def dice(self, a: str, b: str) -> dict[int, Dice]:
        return dict(zip(self.labels, map(Dice, *self.dice_of_labels([(a, b)])), strict=True))

    def dice_of_labels(self, pairs: Sequence[Pair]) -> tuple[Estimates, Estimates]:
        """Pooled, and the mean over cases, of each label for one pair after another."""
        sums = np.concatenate([self.sums.dice_sums(a, b) for a, b in pairs], axis=1)
        used = sums[..., 1] > 0
        each = np.stack([sums[..., 0] / np.where(used, sums[..., 1], 1), used], axis=-1)
        both, size = self.estimate(np.concatenate([sums, each], axis=1), ratio, (0, 1)), len(used.T)
        return both.among(slice(size)), both.among(slice(size, None))

    def differing_cases(self, a: str, b: str, measure: Measure) -> list[tuple[str, float]]:
        """Worst first, with the share of pixels, or of the scale of scores, between the two."""
        if measure.level != "pixel":
            measure = Measure(measure.level, measure.rule, "linear")
        sums = self.sums.kappa_sums(a, b, measure)
        gaps = sums[:, COST] / np.maximum(margins(sums)[0].sum(axis=1), 1)
        found = [(name, gap) for name, gap in zip(self.cases, gaps.tolist(), strict=True) if gap]
        return sorted(found, key=lambda case: -case[1])

    def worst_first(self) -> list[CaseResult]:
        """By disagreement on pixels, else on grade groups. Cases with one rater come last."""

        def badness(case: CaseResult) -> tuple[float, int]:
            share = case.disagreement.total if case.disagreement else case.group_disagreement()
            return -1 if share is None else share, case.group_span()

        return sorted(self.cases.values(), key=badness, reverse=True)

    def estimate(
        self,
        sums: Floats,
        statistic: Callable[[Floats], Floats],
        limits: tuple[float, float] = KAPPA_LIMITS,
    ) -> Estimates:
        """M statistics of the total of `sums`, shaped (cases, M, ...), with their intervals."""
        cases = sums.any(axis=tuple(range(2, sums.ndim))).sum(axis=0)
        if self.units == "patients":
            sums = sum_by_patient(sums, self._patients)
        return estimates(
            sums, statistic, n=cases, limits=limits, units=self.units, undefined=ONE_CATEGORY
        )

    def units_in(self, sums: Floats) -> NDArray[np.intp]:
        """How many patients, or cases without one, each of `estimate`'s intervals resamples."""
        present = sums.any(axis=tuple(range(2, sums.ndim)))
        return np.count_nonzero(sum_by_patient(present, self._patients), axis=0)

    def label_name(self, label: int) -> str:
        return self.votes.label_names.get(label) or (f"Label {label}" if label else "Unannotated")

    def count_units(self, cases: Iterable[CaseResult]) -> int:
        """How many patients, or cases without one, an interval on these cases would resample."""
        return len({(case.patient, "" if case.patient else case.name) for case in cases})

    @cached_property
    def _between_voters(self) -> tuple[Floats, Floats]:
        """Each pair's headline kappa and its cases; both 0 where it is undefined."""
        found = self.kappas(list(combinations(self.voters, 2)), self.settings.headline)
        table = np.zeros((2, len(self.voters), len(self.voters)))
        defined = [(0, 0) if math.isnan(kappa.value) else (kappa.value, kappa.n) for kappa in found]
        rows, columns = np.triu_indices(len(self.voters), 1)
        table[:, rows, columns] = table[:, columns, rows] = np.reshape(defined, (-1, 2)).T
        return table[0], table[1]

    def _weights(self, left_out: str = "") -> Mapping[str, float]:
        """Of the weighted vote. Computed ones never use the maps of the rater who is left out."""
        raters = [rater for rater in self.voters if rater != left_out]
        if self.settings.weights is not None:
            return {rater: self.settings.weights[rater] for rater in raters}
        kappas, cases = self._between_voters
        others = np.array([rater != left_out for rater in self.voters])
        means = ((kappas * cases) @ others / np.maximum(cases @ others, 1)).tolist()
        known = {
            rater: max(0.0, mean)
            for rater, mean, shared in zip(self.voters, means, cases @ others, strict=True)
            if shared and rater != left_out
        }
        usual = sum(known.values()) / len(known) if known else 1.0
        return {rater: known.get(rater, usual) for rater in raters}
