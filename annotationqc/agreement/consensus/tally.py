"""How many raters gave each label, so that no work has to go through every pair of them."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from annotationqc.agreement.consensus.vote_table import Labels


class Tally:
    """An entry for each label that occurs in a combination, by combination and then by label.

    Attributes:
        combination: Of each entry.
        label: Of each entry.
        support: How many raters gave it.
        givers: (entries, raters), with a 1 for each of those.
    """

    def __init__(self, votes: Labels) -> None:
        keys = votes.T.astype(np.uint32, order="C")
        keys <<= 16
        keys |= np.arange(len(votes), dtype=np.uint32)
        keys.sort(axis=1)
        labels, who = keys >> 16, keys & 0xFFFF
        new = np.ones(keys.shape, bool)
        new[:, 1:] = labels[:, 1:] != labels[:, :-1]
        starts = np.flatnonzero(new)
        bounds = np.append(starts, keys.size).astype(np.int32)
        self.combination = starts // len(votes)
        self.label = labels.ravel()[starts].astype(np.uint16)
        self.support = np.diff(bounds)
        entries = np.ones(keys.size), who.ravel().view(np.int32), bounds
        self.givers = csr_array(entries, shape=(len(starts), len(votes)))
        self._firsts = np.flatnonzero(starts % len(votes) == 0)

    def each(self, operation: np.ufunc, values: NDArray) -> NDArray:
        """Reduce the entries' values to one for each combination."""
        return operation.reduceat(values, self._firsts)

    def best(self, values: NDArray) -> NDArray:
        """For each entry, the highest of the values in its combination."""
        return self.each(np.maximum, values)[self.combination]

    def lowest_label(self, among: NDArray[np.bool_]) -> Labels:
        return self.each(np.minimum, np.where(among, self.label, np.iinfo(np.uint16).max))

    def count(self, among: NDArray[np.bool_]) -> NDArray[np.intp]:
        return np.bincount(self.combination[among], minlength=len(self._firsts))

    def differing_pairs(self) -> NDArray[np.float64]:
        """For each combination, the share of the pairs of raters that differ."""
        raters = self.givers.shape[1]
        differing = self.each(np.add, self.support * (raters - self.support))
        return differing / max(raters * (raters - 1), 1)
