"""Each rater against the others who had the same case: on what they differ, and in which way.

A case counts once, as the mean over its pairs of raters, so one with two raters counts too.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from annotationqc.agreement.consensus.tally import Tally
from annotationqc.agreement.consensus.vote_table import VoteTable
from annotationqc.agreement.consensus.whole_structures import shared_pixels
from annotationqc.agreement.gleason import GROUPS
from annotationqc.agreement.measures.analysis import Analysis
from annotationqc.agreement.measures.pair_sums import kappa_from_sums
from annotationqc.stats.intervals import (
    MIN_PATIENTS,
    UNBOUNDED,
    Estimate,
    Floats,
    ratio,
    student_quantile,
)


@dataclass(frozen=True)
class Contrast:
    """A difference that was picked out from among several."""

    estimate: Estimate
    clear: bool
    """Whether its interval excludes 0 after Bonferroni's correction for all of them."""
    tested: bool
    """Whether there were enough patients to tell."""


@dataclass(frozen=True)
class _Shared:
    """Of one case. Rows are its voters, and columns categories."""

    areas: Floats
    agreeing: Floats
    """The rater's overlap with one other rater, on average."""
    dice: Floats
    """Summed over the other raters."""
    pairs: Floats
    """With how many of them the rater has a Dice, since either of the two drew it."""

    @property
    def others(self) -> Floats:
        return (self.areas.sum(axis=0) - self.areas) / (len(self.areas) - 1)


class Peers:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis, self._labels = analysis, np.array(analysis.labels)
        self._cases = list(analysis.cases.values())
        self._compared = [(n, case) for n, case in enumerate(self._cases) if len(case.voters) > 1]
        self._with_pixels = [(n, case) for n, case in self._compared if case.table]

    @cached_property
    def dice(self) -> dict[int, Estimate]:
        """The mean over the cases, as in the table of structures. Only labels that a rater used."""
        found = self._analysis.estimate(self._dice_sums, ratio, (0, 1))
        return {
            label: dice for label, dice in zip(self._analysis.labels, found, strict=True) if dice.n
        }

    def rater_dice(self, rater: str) -> dict[int, Estimate]:
        """Against each other rater of the same cases."""
        sums = np.zeros_like(self._dice_sums)
        for number, row, shared in self._of(rater, self._structures):
            sums[number] = _mean_of(shared.dice[row], shared.pairs[row])
        found = self._analysis.estimate(sums, ratio, (0, 1))
        return dict(zip(self._analysis.labels, found, strict=True))

    def drawn_alone(self, label: int) -> int:
        """In how many cases only one rater drew it."""
        drawn = (shared.areas[:, self._place(label)] for shared in self._structures.values())
        return sum(int(np.count_nonzero(areas)) == 1 for areas in drawn)

    def is_clearly_lowest(self, label: int, among: list[int]) -> bool:
        """Whether the intervals put its Dice below that of each of the other labels."""
        own = self._dice_sums[:, self._place(label)]
        others = [self._dice_sums[:, self._place(other)] for other in among if other != label]
        sums = np.stack([np.stack([own, other], axis=1) for other in others], axis=1)
        if self._analysis.units_in(own[:, None])[0] < MIN_PATIENTS:
            return False
        gaps = self._contrasts(sums, lambda totals: ratio(totals) @ [1, -1], len(among) - 1)
        return all(gap.clear and gap.estimate.value < 0 for gap in gaps)

    @cached_property
    def confusion(self) -> Floats:
        """Pixels to which one rater gave the row's label and another the column's. Symmetric."""
        total = np.zeros((len(self._labels),) * 2)
        for _, case in self._with_pixels:
            total += _confusion(case.pixels.among(case.voters), self._labels)
        return total

    def confused_with(self, label: int) -> tuple[int, float] | None:
        """What other raters most often gave in its place, and that one's share of such pixels."""
        row = self.confusion[self._place(label)] * (self._labels != label)
        return (int(self._labels[row.argmax()]), row.max() / row.sum()) if row.any() else None

    def commonest_confusion(self) -> tuple[int, int, float] | None:
        """Two labels, the lower first, and their share of all disagreement."""
        differing = np.triu(self.confusion, 1)
        if not differing.any():
            return None
        first, second = self._labels[list(np.unravel_index(differing.argmax(), differing.shape))]
        return int(first), int(second), differing.max() / differing.sum()

    def cases_differing_on(self, label: int) -> list[str]:
        """Those with the most disputed pixels of the label first."""
        place = self._place(label)
        disputed = {
            self._cases[number].name: (shared.areas - shared.agreeing)[:, place].mean()
            for number, shared in self._structures.items()
        }
        return sorted(
            (name for name in disputed if disputed[name] > 1e-6), key=lambda name: -disputed[name]
        )

    @cached_property
    def gaps(self) -> dict[str, Contrast]:
        """A rater's headline kappa with the others, minus theirs among themselves.

        Both are of the rater's cases that have three voters or more, so hard cases harm nobody.
        """
        analysis, voters = self._analysis, self._analysis.voters
        costs = analysis.sums.costs(analysis.settings.headline)
        cases = self._groups if analysis.settings.gleason else self._pixels
        sums = np.zeros((len(self._cases), len(voters), 2, 2 + 2 * len(costs)))
        for place, rater in enumerate(voters):
            for number, row, shared in self._of(rater, cases):
                if (count := len(shared.areas)) > 2:
                    areas, others, own = shared.areas[row], shared.others[row], shared.agreeing[row]
                    among = (shared.agreeing.sum() - 2 * own.sum()) / (count - 2)
                    sums[number, place, 0] = np.r_[1, areas.sum() - own.sum(), areas, others]
                    sums[number, place, 1] = np.r_[1, areas.sum() - among, others, others]
        found = self._contrasts(sums, lambda t: kappa_from_sums(t, costs) @ [1, -1], len(voters))
        return dict(zip(voters, found, strict=True))

    @cached_property
    def grade_shifts(self) -> dict[str, Contrast]:
        """By how many grade groups a rater lies above the others, on average. Benign is 0."""
        voters = self._analysis.voters
        if not self._analysis.settings.gleason:
            return {}
        sums = np.zeros((len(self._cases), len(voters), 2))
        for place, rater in enumerate(voters):
            for number, row, shared in self._of(rater, self._groups):
                difference = shared.areas[row] - shared.others[row]
                sums[number, place] = difference @ np.arange(len(difference)), 1
        return dict(zip(voters, self._contrasts(sums, ratio, self._independent), strict=True))

    @cached_property
    def sizes(self) -> dict[tuple[str, int], Contrast]:
        """By rater and label above 0: (own − others') / (own + others') area; see `times`."""
        labels = [label for label in self.dice if label]
        places = list(map(self._place, labels))
        found: dict[tuple[str, int], Contrast] = {}
        for rater in self._analysis.voters if labels else ():
            sums = np.zeros((len(self._cases), len(labels), 2))
            for number, row, shared in self._of(rater, self._structures):
                own, others = shared.areas[row, places], shared.others[row, places]
                sums[number] = np.column_stack([own - others, own + others])
            contrasts = self._contrasts(sums, ratio, self._independent * len(labels))
            found.update(zip(((rater, label) for label in labels), contrasts, strict=True))
        return found

    @property
    def _independent(self) -> int:
        """Two raters make one comparison."""
        raters = len(self._analysis.voters)
        return raters if raters > 2 else 1

    def _contrasts(
        self, sums: Floats, statistic: Callable[[Floats], Floats], tried: int
    ) -> list[Contrast]:
        analysis, found = self._analysis, []
        units = analysis.units_in(sums).tolist()
        for estimate, count in zip(
            analysis.estimate(sums, statistic, UNBOUNDED), units, strict=True
        ):
            clear = estimate.reason.endswith("every resample is the same")
            if not estimate.reason:
                wider = _widening(count - 1, tried)
                clear = abs(estimate.value) > wider * (estimate.high - estimate.value)
            clear = bool(clear and abs(estimate.value) > 1e-9)
            found.append(Contrast(estimate, clear, count >= MIN_PATIENTS))
        return found

    def _of(self, rater: str, cases: Mapping[int, _Shared]) -> Iterator[tuple[int, int, _Shared]]:
        """The number of each of the rater's cases, their row in it, and the case."""
        for number, shared in cases.items():
            if rater in (voters := self._cases[number].voters):
                yield number, voters.index(rater), shared

    def _place(self, label: int) -> int:
        return self._analysis.labels.index(label)

    @cached_property
    def _pixels(self) -> dict[int, _Shared]:
        labels = self._analysis.labels
        return {n: _count(case.pixels.among(case.voters), labels) for n, case in self._with_pixels}

    @cached_property
    def _structures(self) -> dict[int, _Shared]:
        """`_pixels`, with each structure whole where another lies on it."""
        found = dict(self._pixels)
        for number, case in self._with_pixels:
            if case.wholes:
                found[number] = copy = deepcopy(found[number])
                for label, whole in case.wholes.items():
                    own = _count(whole.pixels.among(whole.voters), (0, 1))
                    for name, values in vars(copy).items():
                        values[:, self._place(label)] = getattr(own, name)[:, 1]
        return found

    @cached_property
    def _groups(self) -> dict[int, _Shared]:
        """A case's grade groups are a vote table with a single pixel."""
        found = {}
        for number, case in self._compared:
            groups = np.array([[case.score(rater).group] for rater in case.voters], np.uint16)
            found[number] = _count(VoteTable(case.voters, groups, np.ones(1, np.int64)), GROUPS)
        return found

    @cached_property
    def _dice_sums(self) -> Floats:
        sums = np.zeros((len(self._cases), len(self._labels), 2))
        for number, shared in self._structures.items():
            sums[number] = _mean_of(shared.dice.sum(axis=0), shared.pairs.sum(axis=0))
        return sums


def times(size: Estimate) -> Estimate:
    """One of `Peers.sizes` as the rater's area over the others'."""

    def convert(value: float) -> float:
        return math.inf if value >= 1 else (1 + max(value, -1)) / (1 - max(value, -1))

    return replace(size, value=convert(size.value), low=convert(size.low), high=convert(size.high))


@cache
def _widening(freedom: int, tried: int) -> float:
    """Of an interval, by Bonferroni's correction."""
    return float(student_quantile(freedom, 1 - 0.025 / tried) / student_quantile(freedom, 0.975))


def _mean_of(dice: Floats, pairs: Floats) -> Floats:
    """What a case adds to each label's mean over cases."""
    return np.column_stack([dice / np.maximum(pairs, 1), pairs > 0])


def _count(table: VoteTable, labels: Sequence[int]) -> _Shared:
    raters, sides = len(table.raters), [(rater,) for rater in table.raters]
    shared, others = _Shared(*np.zeros((4, raters, len(labels)))), ~np.eye(raters, dtype=bool)
    for label in table.labels().tolist():
        overlaps, place = shared_pixels(table, label, sides), labels.index(label)
        shared.areas[:, place] = areas = overlaps.diagonal()
        sums = areas + areas[:, None]
        shared.agreeing[:, place] = (overlaps * others).sum(axis=1) / (raters - 1)
        shared.dice[:, place] = (2 * overlaps * others / np.maximum(sums, 1)).sum(axis=1)
        shared.pairs[:, place] = np.count_nonzero(sums * others, axis=1)
    return shared


def _confusion(table: VoteTable, labels: NDArray) -> Floats:
    """Of two raters, on average."""
    tally, raters = Tally(table.votes), len(table.raters)
    places, pixels = np.searchsorted(labels, tally.label), table.counts[tally.combination]
    shape, areas = (len(table.counts), len(labels)), tally.support * pixels.astype(float)
    support, weighted = (
        csr_array((values, (tally.combination, places)), shape=shape)
        for values in (tally.support, areas)
    )
    pairs = (support.T @ weighted).toarray() - np.diag(np.bincount(places, areas, len(labels)))
    return pairs / (raters * (raters - 1))
