"""The probabilities that STAPLE estimates, numbered so that its steps are sparse products.

A *cell* is one probability, (rater, given label, true label). One that starts at 0 stays 0, so only
the others are held. The priors are the cells of one more rater, who always gives the first label.
A *candidate* is a combination of votes with a label that may be its truth.
"""

from collections.abc import Iterator
from copy import copy

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from annotationqc.agreement.consensus.vote_table import Indices, distinct

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

_VALUES_AT_ONCE = 2**21
_RATERS_IN_GROUP = 6
# Groups pay from so many candidates on, and this share of the number of cells.
_LEAST_TO_GROUP, _SHARE_TO_GROUP = 2**12, 0.25


class Cells:
    """Numbers the cells that are held, rater by rater. A rater's other cells share one number."""

    def __init__(self, places: NDArray, size: int) -> None:
        """`places[r, c]` is rater r's label in combination c, from 0 to `size` - 1."""
        self.size, self.raters = size, len(places)
        self._rows = np.zeros((places.shape[1], self.raters + 1), np.int32)
        self._rows[:, :-1] = places.T
        self._rows += np.arange(self.raters + 1, dtype=np.int32) * size
        together = min(_RATERS_IN_GROUP, self.raters // 3)
        self._groups: list[tuple[slice, NDArray]] = []
        if together > 2 and len(self._rows) > _LEAST_TO_GROUP:
            for first in range(0, self.raters, together):
                last = first + together
                own = slice(first, last if last < self.raters else None)
                self._groups.append((own, distinct(list(places[own]))[1].astype(np.int32)))
        self.width = 2 * len(self._groups) or self.raters + 1
        """About how many entries a candidate takes in `of`'s matrices."""

    def hold(self, candidates: Mask, first_column: bool) -> None:
        """The cells of these candidates, all priors and, if asked, all whose truth is the first."""
        held = np.zeros((self.raters + 1, self.size, self.size), bool)
        held[-1, 0], held[:-1, :, 0] = True, first_column
        for part in self.chunks(np.arange(len(candidates))):
            found, truths = np.divmod(np.flatnonzero(candidates[part]), self.size)
            held.ravel()[self._places(part[found], truths)] = True
        flat = np.column_stack([np.ones(len(held), bool), held.reshape(len(held), -1)])
        numbers = np.cumsum(flat, dtype=np.int32).reshape(flat.shape) - 1
        self._numbers = np.where(flat, numbers, numbers[:, :1])[:, 1:].ravel()
        self.rater, place = np.nonzero(flat)
        self.given, self.truth = np.divmod(np.maximum(place - 1, 0), self.size)
        self.unheld = numbers[:, 0]
        """Each rater's first number, which stands for the cells that are not held."""
        self.priors = slice(self.unheld[-1] + 1, None)

    def among(self, chosen: Mask) -> "Cells":
        """Numbered anew. The chosen must include `unheld` and `priors`."""
        cells, numbers = copy(self), np.cumsum(chosen, dtype=np.int32) - 1
        cells.unheld = numbers[self.unheld]
        cells.priors = slice(cells.unheld[-1] + 1, None)
        cells._numbers = numbers.take(self._numbers)
        kept = np.flatnonzero(chosen)
        cells.rater, cells.given, cells.truth = (
            values.take(kept) for values in (self.rater, self.given, self.truth)
        )
        return cells

    def __len__(self) -> int:
        return len(self.rater)

    def of_rater(self, rater: int) -> slice:
        return slice(*self.unheld[rater : rater + 2])

    def matrices(self, values: NDArray) -> NDArray:
        """[rater, given, true] from a value for each cell, with the priors' rater last."""
        return values[self._numbers].reshape(-1, self.size, self.size)

    def of(self, combinations: Indices, truths: Indices) -> list[csr_array]:
        """Matrices whose product is (candidates, cells), with a 1 at each of a candidate's factors.

        Many candidates share the votes of a group of raters, whose factors are then taken once.
        They are taken truth by truth, since one truth's cells fit in the processor's cache.
        """
        if not self._groups or len(truths) < _LEAST_TO_GROUP + _SHARE_TO_GROUP * len(self):
            return [ones_at(self._numbers.take(self._places(combinations, truths)), len(self))]
        columns = np.empty((len(truths), len(self._groups)), np.int32)
        shared, count = [], 0
        for column, (raters, votes) in zip(columns.T, self._groups, strict=True):
            examples, places = distinct([truths, votes.take(combinations)])
            column[:], count = places + count, count + len(examples)
            own = self._places(combinations[examples], truths[examples])[:, raters]
            shared.append(ones_at(self._numbers.take(own), len(self)))
        return [ones_at(columns, count), vstack(shared, format="csr")]

    def counts_of(self, chosen: Mask) -> Iterator[tuple[Indices, NDArray]]:
        """For some combinations at a time, how many of each label's cells are among the chosen."""
        table = self.matrices(chosen.astype(np.int16)).reshape(-1, self.size)
        for part in self.chunks(np.arange(len(self._rows))):
            yield part, ones_at(self._rows[part], len(table), np.int16) @ table

    def chunks(self, combinations: Indices) -> list[Indices]:
        step = _VALUES_AT_ONCE // max(self.size, 4 * self.raters)
        return np.split(combinations, range(step, len(combinations), step))

    def _places(self, combinations: Indices, truths: Indices) -> NDArray:
        places = self._rows.take(combinations, axis=0)
        places *= self.size
        places += truths.astype(np.int32)[:, None]
        return places


def ones_at(columns: NDArray, width: int, kind: type = np.float64) -> csr_array:
    """Each row has a 1 in the given columns."""
    rows, each = columns.shape
    bounds = np.arange(rows + 1, dtype=columns.dtype) * each
    return csr_array((np.ones(columns.size, kind), columns.ravel(), bounds), shape=(rows, width))
