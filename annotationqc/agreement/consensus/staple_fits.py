"""STAPLE's iteration, for a case's fit and its leave-one-out fits together."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from annotationqc.agreement.consensus.staple_candidates import Candidates
from annotationqc.agreement.consensus.staple_cells import Cells, Floats, Mask, ones_at
from annotationqc.agreement.consensus.tally import Tally
from annotationqc.agreement.consensus.vote_table import Indices, VoteTable
from annotationqc.agreement.consensus.voting import TIE_TOLERANCE, Consensus, vote

MAX_ITERATIONS = 2000
_SETTLED = 1e-5
_VALUES_AT_ONCE = 2**22
_FLAGS_AT_ONCE = 2**28
_WORTH_A_THREAD = 2**22
# Natural logarithms. A candidate is dropped once its odds would be hopeless even if all its tiny
# cells grew again. Should they be more than negligible at the end, the fit is made again with more.
_HOPELESS = -50
_GROWN = -7
_NEGLIGIBLE = -14
_LOOKS = {2, 8, 20, 50, 150, 500}
"""The iterations after which candidates may be dropped. The first still has the start's scale."""


@dataclass(frozen=True)
class Fit:
    consensus: Consensus
    cells: Cells
    probabilities: Floats
    """Of each cell."""


@dataclass
class _Running:
    """Fits that iterate together. Arrays have a column for each."""

    numbers: Indices
    left_out: Indices
    candidates: Candidates
    estimates: Floats
    """Of the candidates' cells, which become fewer as the candidates do."""
    settled: Floats
    """Those cells' pixels from the combinations that have one candidate."""
    places: Indices
    """Of the candidates, among those that the fits began with."""
    cell_places: Indices
    """The same of the cells."""
    totals: Floats
    """Each label's pixels, as last estimated."""
    iterations: int = 0

    def only(self, fits: Indices) -> "_Running":
        return replace(
            self,
            numbers=self.numbers[fits],
            left_out=self.left_out[fits],
            estimates=self.estimates.take(fits, 1),
            settled=self.settled.take(fits, 1),
            totals=self.totals.take(fits, 1),
        )

    def narrow(self, rivals: Mask, needed: Mask) -> "_Running":
        """In place, which frees the larger arrays.

        Each truth keeps the largest of its other cells, which moves most when its total does.
        """
        cells = self.candidates.cells
        needed[cells.unheld] = needed[cells.priors] = True
        for pixels in _clear(cells, self.settled * ~needed[:, None], self.left_out).T:
            largest = np.full(cells.size, np.finfo(float).tiny)
            np.maximum.at(largest, cells.truth, pixels)
            needed |= pixels == largest.take(cells.truth)
        rows, kept = np.flatnonzero(rivals), np.flatnonzero(needed)
        left = self.candidates.combinations.take(rows), self.candidates.truths.take(rows)
        self.candidates = Candidates(cells.among(needed), *left)
        self.estimates, self.settled = self.estimates.take(kept, 0), self.settled.take(kept, 0)
        self.places, self.cell_places = self.places.take(rows), self.cell_places.take(kept)
        return self


class StapleFits:
    """Each fit leaves out the rater at one place in the table, or None."""

    def __init__(self, table: VoteTable, confined: bool, like_simpleitk: bool) -> None:
        self._table, self._spread = table.collapsed()
        self._like_simpleitk = like_simpleitk
        self.labels = labels = table.labels()
        votes, counts = self._table.votes, self._table.counts
        places = np.searchsorted(labels, range(int(labels[-1]) + 1)).astype(np.uint16)[votes]
        annotators = np.count_nonzero(votes, axis=0)
        self._confined = confined = confined and bool(annotators.any())
        self._outside = (annotators == 0) & (confined | (counts == 0))
        self._only_annotator = np.where(confined & (annotators == 1), votes.argmax(axis=0), -2)

        tally = Tally(places)
        lead = tally.best(tally.support) - tally.support
        self._majority = tally.lowest_label(lead == 0).astype(np.intp)
        self._near = np.zeros((len(counts), len(labels)), bool)
        self._near[tally.combination[lead <= 1], tally.label[lead <= 1]] = True
        self._varies = (tally.count(lead <= 1) > 1) | (self._only_annotator >= 0)
        self._counts = (counts * ~self._outside).astype(float)
        self._cells = Cells(places, len(labels))
        self._cells.hold(self._near, first_column=like_simpleitk)

    def fit(self, left_out: Sequence[int | None], max_iterations: int) -> Iterator[Fit]:
        """In the order given. Much work is shared with one more thread, on any computer alike."""
        raters = np.array([-1 if rater is None else rater for rater in left_out])
        step = max(min(_VALUES_AT_ONCE // len(self._cells), _FLAGS_AT_ONCE // self._near.size), 1)
        fit = partial(self._fit, limit=max_iterations, hopeless=_HOPELESS)
        for some in np.split(raters, range(step, len(raters), step)):
            if (len(some) - 1) * self._table.votes.size < _WORTH_A_THREAD:
                yield from fit(some)
                continue
            first, second = map(fit, np.array_split(some, 2))
            with ThreadPoolExecutor(1) as helper:
                later: Future[list[Fit]] = helper.submit(list, second)
                yield from [*first, *later.result()]

    def _fit(self, left_out: Indices, limit: int, hopeless: float) -> Iterator[Fit]:
        fits, estimates = np.arange(len(left_out)), self._start(left_out)
        candidates, settled = self._contest(self._possible(estimates, left_out), len(fits))
        dropped = np.zeros((len(fits), len(candidates)), bool)
        outcomes = [(0, False)] * len(fits)
        places = np.arange(len(candidates)), np.arange(len(settled))
        running = _Running(fits, left_out, candidates, estimates, settled, *places, estimates[:0])
        del settled
        for ended, converged in self._run(running, limit, hopeless, dropped, estimates):
            [number] = ended.numbers
            outcomes[number] = ended.iterations, converged
            own = estimates[:, number] / ended.totals.take(self._cells.truth)
            own[ended.cell_places] = ended.estimates[:, 0]
            estimates[:, number] = own
        _clear(self._cells, estimates, left_out)
        found = []
        for number, (winners, tied, likely) in enumerate(
            self._decide(candidates, estimates, left_out)
        ):
            consensus = Consensus(winners[self._spread], tied[self._spread], *outcomes[number])
            is_sound = not (likely & dropped[number]).any()
            found.append(Fit(consensus, self._cells, estimates[:, number]) if is_sound else None)
        again = self._fit(left_out[[fit is None for fit in found]], limit, 2 * hopeless - 50)
        yield from (fit or next(again) for fit in found)

    def _run(
        self, running: _Running, limit: int, hopeless: float, dropped: Mask, resting: Floats
    ) -> Iterator[tuple[_Running, bool]]:
        """Each fit as it ends, and whether it has settled."""
        while len(running.numbers) and running.iterations < limit:
            converged = self._iterate(running)
            ended = converged | (running.iterations >= limit)
            for column in np.argwhere(ended):
                yield running.only(column), converged.item(*column)
            if ended.any():
                running = running.only(np.flatnonzero(~ended))
            if len(running.numbers) and len(running.places) and running.iterations in _LOOKS:
                for own in self._narrowed(running, hopeless, dropped, resting):
                    yield from self._run(own, limit, hopeless, dropped, resting)
                return

    def _iterate(self, running: _Running) -> Mask:
        """One iteration. Returns which fits have settled."""
        cells, before, left_out = running.candidates.cells, running.estimates, running.left_out
        logs, expected = _logarithms(cells, before, left_out), running.settled.copy()
        for part in running.candidates.parts():
            odds = part.behind(part.sums(logs))
            shares = part.shares(np.exp(odds, out=odds))
            shares *= self._pixels(part.combinations, left_out)
            expected += part.to_cells(shares)
        running.totals = np.where(expected[cells.priors] > 0, expected[cells.priors], 1)
        expected /= running.totals.take(cells.truth, axis=0, mode="clip")
        expected[cells.priors] = before[cells.priors]
        running.estimates = _clear(cells, expected, left_out)
        running.iterations += 1
        change = np.abs(np.subtract(expected, before, out=logs), out=logs)
        return change.max(axis=0) < _SETTLED

    def _hopeful(self, running: _Running, hopeless: float) -> Mask:
        """(candidates, fits). Low odds are not enough: tiny cells can grow again and lift them."""
        logs = _logarithms(running.candidates.cells, running.estimates, running.left_out)
        grown = np.where(np.isinf(logs), logs, np.maximum(logs, _GROWN))
        hopeful = np.empty((len(running.candidates), len(running.numbers)), bool)
        for part in running.candidates.parts():
            hopeful[part.rows] = part.behind(part.sums(grown), part.sums(logs)) >= hopeless
        return hopeful

    def _narrowed(
        self, running: _Running, hopeless: float, dropped: Mask, resting: Floats
    ) -> Iterable[_Running]:
        """Without hopeless candidates once that pays, and apart if the fits need different ones.

        The pixels of the cells that no candidate needs any more go to `resting`.
        """
        candidates, kept = running.candidates, self._hopeful(running, hopeless)
        by_any, by_all = (np.reshape(how(kept, axis=1), (-1, 1)) for how in (np.any, np.all))
        rivals = candidates.rivalled(by_any) | (by_any & ~by_all)
        groups = np.arange(len(running.numbers))[None]
        if 1.5 * np.count_nonzero(kept & rivals) < np.count_nonzero(rivals) * groups.size:
            groups, rivals = groups.T, candidates.rivalled(kept)
        elif np.count_nonzero(rivals) < 0.7 * len(rivals):
            kept = by_any
        else:
            return [running]
        dropped[np.ix_(running.numbers, running.places)] |= ~kept.T
        lone, needed = kept & ~rivals, np.zeros((len(candidates.cells), len(groups)), bool)
        for part in candidates.parts():
            pixels = self._pixels(part.combinations, running.left_out)
            running.settled += part.to_cells(pixels * lone[part.rows])
            needed |= part.to_cells(rivals[part.rows].astype(float)) > 0
        resting[np.ix_(running.cell_places, running.numbers)] = running.settled
        return (
            (running.only(fits) if len(groups) > 1 else running).narrow(own, cells)
            for fits, own, cells in zip(groups, rivals.T.copy(), needed.T.copy(), strict=True)
        )

    def _start(self, left_out: NDArray) -> Floats:
        """Each rater against the majority vote, with a tied pixel shared among its tied labels."""
        cells = self._cells
        candidates, settled = self._contest(self._near, len(left_out))
        supports = np.repeat((cells.given == cells.truth)[:, None], len(left_out), 1).astype(float)
        supports[cells.priors] = 0
        _clear(cells, supports, left_out)

        def majority(tied_only: bool) -> Floats:
            pixels = np.zeros_like(supports)
            for part in candidates.parts():
                shares = part.shares((part.behind(part.sums(supports)) == 0).astype(float))
                if tied_only:
                    shares[shares == 1] = 0
                pixels += part.to_cells(shares * self._pixels(part.combinations, left_out))
            return _clear(cells, pixels, left_out)

        pixels = _clear(cells, majority(False) + settled, left_out)
        row = cells.rater * cells.size + cells.given
        by_row = ones_at(row[:, None], (cells.raters + 1) * cells.size).T
        totals = by_row @ pixels
        areas = totals.reshape(-1, cells.size, len(left_out))[:-1].sum(axis=0)
        if self._like_simpleitk:
            # Its matrix has no column for a tie, so a tied pixel that a rater labelled v lands in
            # the next row, as if they had given v + 1 to a true 0.
            tied = majority(True)
            pixels = np.rint(pixels - tied)
            follows = np.tile(np.append(False, np.diff(self.labels) == 1), cells.raters + 1)
            spilled = np.rint(np.roll(by_row @ tied, 1, axis=0)) * follows[:, None]
            totals = by_row @ pixels + spilled
            pixels += spilled[row] * ((cells.truth == 0) & (self.labels[0] == 0))[:, None]
        pixels /= np.where(totals > 0, totals, 1)[row]
        pixels[cells.priors] = areas / np.maximum(areas.sum(axis=0), 1)
        return _clear(cells, pixels, left_out)

    def _possible(self, start: Floats, left_out: NDArray) -> Mask:
        """(combinations, labels): what the start allows, in any of the fits."""
        possible = np.empty_like(self._near)
        for part, zeros in self._cells.counts_of(np.asarray(~start.any(axis=1))):
            possible[part] = zeros <= int((left_out >= 0).any())
        possible[np.arange(len(possible)), self._majority] = True
        return possible

    def _contest(self, possible: Mask, fits: int) -> tuple[Candidates, Floats]:
        """The candidates that need work, and the cells' pixels from all other combinations."""
        needs_work = (np.count_nonzero(possible, axis=1) > 1) | self._varies
        settled = np.zeros(len(self._cells))
        clear = np.flatnonzero(~needs_work)
        for part in Candidates(self._cells, clear, self._majority[clear]).parts():
            settled += part.to_cells(self._counts[part.combinations])
        open_to = np.flatnonzero(possible & needs_work[:, None])
        candidates = Candidates(self._cells, *np.divmod(open_to, self._cells.size))
        return candidates, np.repeat(settled[:, None], fits, axis=1)

    def _decide(
        self, candidates: Candidates, estimates: Floats, left_out: Indices
    ) -> Iterator[tuple[NDArray, Mask, Mask]]:
        """The likeliest labels, the ties, and the candidates that are not negligible.

        Where the estimates rule out every label, the vote decides.
        """
        logs = _logarithms(self._cells, estimates, left_out)
        winners = np.tile(self.labels[self._majority], (len(left_out), 1))
        leaders = np.ones(winners.shape, np.uint16)
        likely = np.empty((len(candidates), len(left_out)), bool)
        for part in candidates.parts():
            behind, places = part.behind(part.sums(logs)), part.contested
            winning = behind >= -TIE_TOLERANCE
            found = np.where(winning, self.labels[part.truths, None], self.labels[-1])
            winners[:, places] = part.each(np.minimum, found).T
            leaders[:, places] = part.each(np.add, winning.astype(np.uint16)).T
            likely[part.rows] = behind > _NEGLIGIBLE
        for rater, labels, leading, own in zip(left_out, winners, leaders, likely.T, strict=True):
            lost = leading == 0
            if lost.any():
                votes = self._table.votes[:, lost][np.arange(self._cells.raters) != rater]
                labels[lost] = vote(VoteTable((), votes, self._table.counts[lost])).winners
            outside = self._outside | (self._only_annotator == rater)
            labels[outside] = 0
            yield labels, (leading != 1) & ~outside, own

    def _pixels(self, combinations: Indices, left_out: NDArray) -> Floats:
        """Confined, a fit loses the pixels that only the rater whom it leaves out annotated."""
        pixels = self._counts.take(combinations)[:, None]
        if self._confined:
            return pixels * (self._only_annotator.take(combinations)[:, None] != left_out)
        return pixels


def _clear(cells: Cells, values: Floats, left_out: NDArray) -> Floats:
    values[cells.unheld] = 0
    return _without(cells, values, left_out)


def _without(cells: Cells, values: Floats, left_out: NDArray) -> Floats:
    for column, rater in enumerate(left_out.tolist()):
        if rater >= 0:
            values[cells.of_rater(rater), column] = 0
    return values


def _logarithms(cells: Cells, probabilities: Floats, left_out: NDArray) -> Floats:
    """A product over many raters would underflow."""
    with np.errstate(divide="ignore"):
        return _without(cells, np.log(probabilities), left_out)
