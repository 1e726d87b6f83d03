"""What each case adds to the comparison of two sources, in a form that adds up over cases."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from annotationqc.agreement.consensus.fused_case import CaseResult
from annotationqc.agreement.gleason import GROUPS, SCORES
from annotationqc.agreement.maps import MAX_LABEL
from annotationqc.agreement.measures.confusions import Confusions
from annotationqc.agreement.settings import ANY_RATER, Measure, Settings
from annotationqc.stats.intervals import Floats
from annotationqc.stats.kappa import chance_corrected, disagreement_weights, item_sums

# The last axis of a pair's sums. Then come one source's count of each category, and the other's.
# Whole confusion matrices would grow with the square of the number of labels.
CASES, COST = 0, 1
_HALVES = np.array([0.5, 0.5])
_CELLS_AT_ONCE = 2**21


Pair = tuple[str, str]


@dataclass(frozen=True)
class _Overlap:
    agreeing: Floats
    """(cases, labels): the pixels to which both gave the label."""
    cells: NDArray[np.uint16]
    pixels: Floats
    """In those cells of the flattened confusion matrix of all cases that are not 0."""


def margins(sums: Floats) -> list[Floats]:
    middle = sums.shape[-1] // 2 + 1
    return [sums[..., 2:middle], sums[..., middle:]]


def kappa_from_sums(sums: Floats, costs: Floats) -> Floats:
    first, second = margins(sums)
    total = first.sum(axis=-1)
    total = np.where(sums[..., CASES] > 0.5, total, np.nan)
    # A matrix product rounds fractions differently in batches of different sizes.
    whole = np.array_equal(costs, np.rint(costs))
    against = first @ costs if whole else sum(first[..., [k]] * row for k, row in enumerate(costs))
    expected = (against * second).sum(axis=-1) / total**2
    return chance_corrected(sums[..., COST] / total, expected)


class PairSums:
    """Arrays with a row for each case, all 0 where a source is missing."""

    def __init__(self, cases: Sequence[CaseResult], raters: Sequence[str], settings: Settings):
        self._cases, self._raters, self._settings = cases, raters, settings
        self.present = cache(self._present)
        self.areas = cache(self._areas)
        self._graded = cache(self._count_grades)
        self._places = cache(self._find_places)
        self._overlaps: dict[Pair, _Overlap] = {}
        self.costs = cache(self._costs)
        used = (case.areas(name) for case in cases for name in self._stored_sources(case))
        self.labels = tuple(sorted(set().union(*used, *(case.wholes for case in cases))))
        self._layered = [(number, case) for number, case in enumerate(cases) if case.wholes]
        self._place_of_label = np.zeros(MAX_LABEL + 1, np.uint16)
        self._place_of_label[list(self.labels)] = range(len(self.labels))

    @staticmethod
    def _stored_sources(case: CaseResult) -> tuple[str, ...]:
        return case.drawn if case.table else case.sources

    def scale(self, measure: Measure) -> tuple[int, ...]:
        scores = SCORES[self._settings.convention]
        return {"pixel": self.labels, "score": scores, "group": GROUPS}[measure.level]

    def _costs(self, measure: Measure) -> Floats:
        return disagreement_weights(range(len(self.scale(measure))), measure.weighting)

    def kappa_sums(self, a: str, b: str, measure: Measure) -> Floats:
        costs = self.costs(measure)

        def sums(a: str, b: str) -> Floats:
            first, second = self._counts(a, measure), self._counts(b, measure)
            if measure.level == "pixel":
                cost = (first - self._overlap(a, b).agreeing).sum(axis=1)
            else:
                places = (self._places(name, measure.level, measure.rule) for name in (a, b))
                cost = costs[tuple(places)] @ _HALVES
            return np.column_stack([np.ones(len(cost)), cost, first, second])

        return self._over_pairings(a, b, sums)

    def dice_sums(self, a: str, b: str) -> Floats:
        """(cases, labels, 2): twice the overlap and the sum of the areas, of whole structures."""

        def sums(a: str, b: str) -> Floats:
            found = np.stack([2 * self._overlap(a, b).agreeing, self.areas(a) + self.areas(b)], -1)
            for number, case in self._layered:
                for label, whole in case.wholes.items() if {a, b} <= set(case.sources) else ():
                    halves = [_dice_parts(whole, *pair) for pair in whole.side_pairs(a, b)]
                    found[number, self._place_of_label[label]] = np.mean(halves, axis=0)
            return found

        return self._over_pairings(a, b, sums)

    def confusion(self, a: str, b: str) -> Floats:
        """Pixels that `a` gave the row's label and `b` the column's, over all shared cases."""
        confusion = np.zeros(len(self.labels) ** 2)
        for overlap in (self._overlap(*pair) for pair in self._pairings(a, b)):
            confusion[overlap.cells] += overlap.pixels
        return confusion.reshape(len(self.labels), -1)

    def share_a_case(self, a: str, b: str) -> bool:
        return any((self.present(x) & self.present(y)).any() for x, y in self._pairings(a, b))

    def fleiss_sums(self, measure: Measure) -> Floats:
        costs = self.costs(measure)
        if measure.level != "pixel":
            votes = np.sum([self._counts(rater, measure) for rater in self._raters], axis=0)
            return item_sums(votes * (votes.sum(axis=1, keepdims=True) > 1), costs)
        sums = np.zeros((len(self._cases), 2 + len(self.labels)))
        for row, case in zip(sums, self._cases, strict=True):
            if case.table and len(case.voters) > 1:
                counts = case.table.counts
                row[:2] = case.differing_pairs @ counts, counts.sum()
                row[2:] = np.mean([self._area_row(case, rater) for rater in case.voters], axis=0)
        return sums

    def _pairings(self, a: str, b: str) -> list[tuple[str, str]]:
        """The pairs of real sources that two names stand for."""
        if a == b == ANY_RATER:
            return list(permutations(self._raters, 2)) or [(a, b)]
        if not self._settings.unmatched_raters:
            return [(a, b)]
        named = (
            (a.replace(ANY_RATER, rater), b.replace(ANY_RATER, rater)) for rater in self._raters
        )
        return list(dict.fromkeys(named))

    def _over_pairings(self, a: str, b: str, sums: Callable[[str, str], Floats]) -> Floats:
        """The mean within each case, so that a case with many raters still counts once."""
        if not self._settings.unmatched_raters:
            return (sums(a, b).T * (self.present(a) & self.present(b))).T
        total, pairs = np.zeros(1), np.zeros(len(self._cases))
        for first, second in self._pairings(a, b):
            shared = self.present(first) & self.present(second)
            total = total + sums(first, second).T * shared
            pairs += shared
        return (total / np.maximum(pairs, 1)).T

    def _counts(self, source: str, measure: Measure) -> Floats:
        if measure.level == "pixel":
            return self.areas(source)
        return self._graded(source, measure.level, measure.rule)

    def _count_grades(self, source: str, level: str, rule: str) -> Floats:
        places = self._places(source, level, rule)
        return (places[..., None] == np.arange(len(self.scale(Measure(level, rule))))).mean(axis=1)

    def _present(self, source: str) -> NDArray[np.bool_]:
        return np.array([source in case.sources for case in self._cases], bool)

    def _area_row(self, case: CaseResult, source: str) -> Floats:
        row = np.zeros(len(self.labels))
        sides = case.sides(source) if source in case.sources else ()
        for areas in map(case.areas, sides):
            row[self._place_of_label[list(areas)]] += list(areas.values())
        return row / max(len(sides), 1)

    def _areas(self, source: str) -> Floats:
        return np.array([self._area_row(case, source) for case in self._cases], float)

    def _find_places(self, source: str, level: str, rule: str) -> NDArray[np.int_]:
        """(cases, 2): where on the scale each side's score or group is; -1 without the source."""
        scale, places = self.scale(Measure(level, rule)), np.full((len(self._cases), 2), -1)
        for row, case in zip(places, self._cases, strict=True):
            if source in case.sources:
                scores = (case.score(side, rule) for side in case.sides(source))
                row[:] = [scale.index(getattr(score, level)) for score in scores]
        return places

    def _overlap(self, a: str, b: str) -> _Overlap:
        if (a, b) not in self._overlaps:
            self.prepare([(a, b)])
        return self._overlaps[a, b]

    def prepare(self, pairs: Iterable[Pair]) -> None:
        """Count many pairs' pixels case by case, which is faster than pair by pair."""
        real = dict.fromkeys(found for pair in pairs for found in self._pairings(*pair))
        missing = [pair for pair in real if pair not in self._overlaps]
        size = len(self.labels)
        step = _CELLS_AT_ONCE // size**2
        for batch in (missing[start : start + step] for start in range(0, len(missing), step)):
            agreeing = np.zeros((len(batch), len(self._cases), size))
            pooled = np.zeros((len(batch), size**2))
            for number, case in enumerate(self._cases):
                for place, confusion in self._confusions(case, batch):
                    agreeing[place, number] = confusion[:: size + 1]
                    pooled[place] += confusion
            for pair, own, confusion in zip(batch, agreeing, pooled, strict=True):
                cells = np.flatnonzero(confusion > 0)
                self._overlaps[pair] = _Overlap(own, cells.astype(np.uint16), confusion[cells])

    def _confusions(self, case: CaseResult, pairs: Sequence[Pair]) -> Iterator[tuple[int, Floats]]:
        if case.table is None:
            return
        count, sources = Confusions(case, self._place_of_label, len(self.labels)), set(case.sources)
        for number, (a, b) in enumerate(pairs):
            if a in sources and b in sources:
                first, *second = (count.of(x, y) for x, y in case.side_pairs(a, b))
                yield number, (first + second[0]) / 2 if second else first


def _dice_parts(whole: CaseResult, a: str, b: str) -> tuple[int, int]:
    first, second, counts = whole.labels(a), whole.labels(b), whole.pixels.counts
    return int(2 * counts @ (first & second)), int(counts @ (first + second))
