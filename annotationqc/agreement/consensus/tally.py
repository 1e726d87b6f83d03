"""How many raters gave each label, so that no work has to go through every pair of them."""

from functools import cached_property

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
    """

    def __init__(self, votes: Labels) -> None:
        keys = votes.T.astype(np.uint32, order="C")
        keys <<= 16
        keys |= np.arange(len(votes), dtype=np.uint32)
        keys.sort(axis=1)
        labels = (keys >> 16).astype(np.uint16).ravel()
        new = np.ones(keys.size, bool)
        np.not_equal(labels[1:], labels[:-1], out=new[1:])
        new[:: len(votes)] = True
        starts = np.flatnonzero(new)
        self._keys, self._bounds = keys, np.append(starts, keys.size).astype(np.int32)
        self.combination = starts // len(votes)
        self.label = labels[starts]
        self.support = np.diff(self._bounds)
        self._firsts = np.flatnonzero(np.diff(self.combination, prepend=-1))

    @cached_property
    def givers(self) -> csr_array:
        """(entries, raters), with a 1 for each rater who gave the entry's label."""
        who = (self._keys & 0xFFFF).ravel().view(np.int32)
        shape = len(self.label), self._keys.shape[1]
        return csr_array((np.ones(len(who)), who, self._bounds), shape=shape)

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
        raters = self._keys.shape[1]
        differing = self.each(np.add, self.support * (raters - self.support))
        return differing / max(raters * (raters - 1), 1)
