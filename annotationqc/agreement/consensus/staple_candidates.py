"""STAPLE's two steps on its candidates. Values have a row for each, and a column for each fit."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from annotationqc.agreement.consensus.staple_cells import Cells, Floats, Mask
from annotationqc.agreement.consensus.vote_table import Indices

_VALUES_AT_ONCE = 2**20
# Beyond this many entries, matrices are built anew for each step, to save memory.
_MOST_KEPT = 2**23


class Part:
    """The candidates of some combinations, ordered so that rivals are layers of one array.

    Attributes:
        rows: Where each candidate stands among all.
        contested: The combinations, in the order of `each`.
    """

    def __init__(self, whole: "Candidates", firsts: Indices, sizes: Indices) -> None:
        alike = [(size, firsts[sizes == size]) for size in np.unique(sizes).tolist()]
        blocks = [own + np.arange(size)[:, None] for size, own in alike]
        self.rows = np.concatenate(blocks, axis=None)
        self.combinations, self.truths = whole.combinations[self.rows], whole.truths[self.rows]
        self.contested = whole.combinations[np.concatenate([own for _, own in alike])]
        ends = np.cumsum([block.size for block in blocks]).tolist()
        self._blocks = [
            (slice(end - block.size, end), block.shape)
            for block, end in zip(blocks, ends, strict=True)
        ]
        self._factors = whole.cells.of(self.combinations, self.truths)
        self._transposed = [matrix.T for matrix in self._factors]

    def sums(self, values: Floats) -> Floats:
        """For each candidate, the sum of its cells' values."""
        for matrix in reversed(self._factors):
            values = matrix @ values
        return values

    def to_cells(self, values: Floats) -> Floats:
        """For each cell, the sum of its candidates' values."""
        for matrix in self._transposed:
            values = matrix @ values
        return values

    def each(self, operation: np.ufunc, values: NDArray) -> NDArray:
        """Reduce the values to a row for each combination."""
        return np.concatenate([operation.reduce(rivals) for rivals in self._layers(values)])

    def behind(self, sums: Floats, leaders: Floats | None = None) -> Floats:
        """The sums, in place, less the highest of `leaders`, or of themselves, among the rivals."""
        others = self._layers(sums if leaders is None else leaders)
        for own, rivals in zip(self._layers(sums), others, strict=True):
            own -= rivals.max(axis=0, initial=np.finfo(float).min)
        return sums

    def shares(self, odds: Floats) -> Floats:
        """In place, from odds against the likeliest."""
        for rivals in self._layers(odds):
            rivals /= np.maximum(rivals.sum(axis=0), 1)
        return odds

    def _layers(self, values: NDArray) -> list[NDArray]:
        """Views, shaped (rivals, combinations, fits)."""
        return [values[rows].reshape(*shape, -1) for rows, shape in self._blocks]


class Candidates:
    """In the order of their combinations."""

    def __init__(self, cells: Cells, combinations: NDArray, truths: NDArray) -> None:
        self.cells, self.combinations, self.truths = cells, combinations, truths
        self._firsts = np.flatnonzero(np.diff(combinations, prepend=-1))
        self._sizes = np.diff(self._firsts, append=len(self))
        self._kept: list[Part] = []

    def __len__(self) -> int:
        return len(self.truths)

    def parts(self) -> Iterator[Part]:
        """Few enough at a time for their factors to fit in memory."""
        if self._kept or not len(self):
            yield from self._kept
            return
        # Each part costs a pass over all cells, so it should outnumber them.
        step = max(_VALUES_AT_ONCE // self.cells.raters, 2 * len(self.cells))
        cuts = np.flatnonzero(np.diff(self._firsts // step)) + 1
        kept = []
        for own in zip(np.split(self._firsts, cuts), np.split(self._sizes, cuts), strict=True):
            yield (part := Part(self, *own))
            if len(self) * self.cells.width < _MOST_KEPT:
                kept.append(part)
        self._kept = kept

    def rivalled(self, chosen: Mask) -> Mask:
        """Those of the chosen that are not the only one chosen in their combination."""
        counts = np.add.reduceat(chosen, self._firsts, dtype=np.uint16)
        return chosen & (counts > 1).repeat(self._sizes, axis=0)
