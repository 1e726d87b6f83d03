"""The confusion matrices of many pairs of sources in one case."""

import math

import numpy as np

from annotationqc.agreement.consensus.fused_case import CaseResult
from annotationqc.agreement.consensus.vote_table import Indices, Labels
from annotationqc.stats.intervals import Floats

# A joint table is worth counting only if it is far smaller than the vote table.
_MOST_CELLS = 2**12
_COMBINATIONS_PER_CELL = 16


class Confusions:
    """Where labels are few, one pass over the table counts a source against several voters.

    It is fastest if pairs come in the order of their first source.
    """

    def __init__(self, case: CaseResult, place_of_label: Labels, size: int) -> None:
        self._case, self._place_of_label, self._size = case, place_of_label, size
        self._counts = case.pixels.counts.astype(float)
        cells = min(max(len(self._counts) // _COMBINATIONS_PER_CELL, 1), _MOST_CELLS)
        step, voters = max(int(math.log(cells, max(size, 2))) - 1, 1), case.voters
        groups = (voters[start : start + step] for start in range(0, len(voters), step))
        self._groups = {voter: group for group in groups for voter in group}
        self._codes: dict[tuple[str, ...], Labels] = {}
        self._first = ""
        self._rows: Indices
        self._joint: dict[tuple[str, ...], Floats] = {}

    def of(self, a: str, b: str) -> Floats:
        """Flattened, with a row for each of a's labels."""
        size, group = self._size, self._groups.get(b, (b,))
        if a != self._first:
            self._first, self._rows, self._joint = a, self._coded((a,)).astype(np.intp), {}
        if group not in self._joint:
            cells = self._rows * size ** len(group)
            cells += self._coded(group)
            pixels = np.bincount(cells, self._counts, size ** (len(group) + 1))
            self._joint[group] = np.asarray(pixels, float)
        joint = self._joint[group].reshape(size, size ** group.index(b), size, -1)
        return np.einsum("aibj->ab", joint).ravel()

    def _coded(self, sources: tuple[str, ...]) -> Labels:
        """Each combination's labels from these sources, as the digits of one number."""
        if sources not in self._codes:
            codes = np.zeros(len(self._counts), np.uint16)
            for source in sources:
                codes *= self._size
                codes += self._place_of_label.take(self._case.labels(source))
            self._codes[sources] = codes
        return self._codes[sources]
