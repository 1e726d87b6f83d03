"""A case as a small table: each distinct combination of raters' labels, and its pixel count."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from annotationqc.agreement.maps import MAX_LABEL
from annotationqc.errors import InputError

Labels = NDArray[np.uint16]
Indices = NDArray[np.intp]

MAX_COMBINATIONS = 2_000_000
# Small enough to stay in the processor's cache, large enough to hide numpy's call overhead.
_BLOCK_PIXELS = 2**18
_MAX_LOOKUP = 2**18


@dataclass(frozen=True, eq=False)
class VoteTable:
    """`counts[c]` pixels were given the label `votes[r, c]` by each rater `raters[r]`."""

    raters: tuple[str, ...]
    votes: Labels
    counts: NDArray[np.int64]

    def of(self, rater: str) -> Labels:
        return self.votes[self.raters.index(rater)]

    def among(self, raters: Sequence[str]) -> "VoteTable":
        """The same combinations in the same order, with only these raters' votes."""
        rows = [self.raters.index(rater) for rater in raters]
        return VoteTable(tuple(raters), self.votes[rows], self.counts)

    def relabelled(self, new_values: Mapping[int, int]) -> "VoteTable":
        """The same combinations in the same order, with some labels replaced."""
        votes = self.votes.copy()
        for old, new in new_values.items():
            votes[self.votes == old] = new
        return VoteTable(self.raters, votes, self.counts)

    def of_structure(self, label: int) -> "VoteTable":
        """1 where a rater gave the label in any of their rows, of which there may be several."""
        raters, names = tuple(dict.fromkeys(self.raters)), np.array(self.raters)
        votes = [(self.votes[names == rater] == label).any(axis=0) for rater in raters]
        return VoteTable(raters, np.array(votes, np.uint16), self.counts).collapsed()[0]

    def collapsed(self) -> tuple["VoteTable", Indices]:
        """The table with equal combinations joined, and where each old one went."""
        examples, places = distinct(list(self.votes))
        counts = np.bincount(places, self.counts).astype(np.int64)
        # Unlike an index, `take` leaves each rater's votes together in memory.
        return VoteTable(self.raters, self.votes.take(examples, axis=1), counts), places

    def labels(self) -> Labels:
        """The values that occur, in rising order."""
        return np.flatnonzero(np.bincount(self.votes.ravel())).astype(np.uint16)


@dataclass(frozen=True, eq=False)
class _Block:
    """Consecutive pixels, as runs of the combinations in `table`. No lengths: one pixel each."""

    table: VoteTable
    runs: NDArray[np.unsignedinteger]
    lengths: NDArray[np.int32] | None


class PixelIndex:
    """A vote table that remembers where its combinations lie, so that results can be painted.

    Args:
        maps: By rater, label maps of one shape.
        extra_background: Pixels to add to, or take from, those that everyone left at 0.
    """

    def __init__(self, maps: Mapping[str, ArrayLike], extra_background: int = 0) -> None:
        self.shape = np.shape(next(iter(maps.values())))
        self._blocks = list(_blocks(maps))
        tables = [block.table for block in self._blocks]
        self.table, self._places = _joined(tables + _background(maps, extra_background))

    def paint(self, values: NDArray) -> NDArray:
        """The map that has `values[c]` wherever the raters gave combination `c`."""
        painted = np.empty(math.prod(self.shape), values.dtype)
        first = 0
        for number, block in enumerate(self._blocks):
            last = first + len(block.table.counts)
            runs = values[self._places[first:last]].take(block.runs)
            pixels = runs if block.lengths is None else np.repeat(runs, block.lengths)
            painted[number * _BLOCK_PIXELS :][: len(pixels)] = pixels
            first = last
        return painted.reshape(self.shape)

    def paint_labels(self, labels: Labels) -> NDArray:
        """Like `paint`, in the smallest type that holds the labels."""
        return self.paint(labels.astype(np.min_scalar_type(labels.max())))


def count_votes(maps: Mapping[str, ArrayLike], extra_background: int = 0) -> VoteTable:
    """Count the combinations in equally shaped label maps, one for each rater."""
    tables: list[VoteTable] = []
    for block in _blocks(maps):
        tables.append(block.table)
        if sum(len(table.counts) for table in tables[1:]) > _BLOCK_PIXELS:
            tables = [_joined(tables)[0]]
    return _joined(tables + _background(maps, extra_background))[0]


def _background(maps: Mapping[str, ArrayLike], pixels: int) -> list[VoteTable]:
    zeros = np.zeros((len(maps), 1), np.uint16)
    return [VoteTable(tuple(maps), zeros, np.array([pixels], np.int64))] if pixels else []


def _blocks(maps: Mapping[str, ArrayLike]) -> Iterator[_Block]:
    shapes = {rater: np.shape(labels) for rater, labels in maps.items()}
    if len(set(shapes.values())) != 1 or 0 in next(iter(shapes.values())):
        raise InputError(f"The maps must have one shape, with pixels in it, but have {shapes}.")
    flat = [np.ravel(labels) for labels in maps.values()]
    for start in range(0, len(flat[0]), _BLOCK_PIXELS):
        columns = [labels[start : start + _BLOCK_PIXELS] for labels in flat]
        size = len(columns[0])
        changes = np.zeros(size, bool)
        changes[0] = True
        for column in columns:
            changes[1:] |= column[1:] != column[:-1]
        lengths = None
        # Speckle leaves runs so short that finding them costs more than it saves.
        if np.count_nonzero(changes) < size // 2:
            starts = np.flatnonzero(changes)
            lengths = np.diff(starts, append=size).astype(np.int32)
            columns = [column[starts] for column in columns]
        columns = [_as_labels(column, rater) for rater, column in zip(maps, columns, strict=True)]
        examples, runs = distinct(columns)
        votes = np.array([column[examples] for column in columns], np.uint16)
        table = VoteTable(tuple(maps), votes, np.bincount(runs, lengths).astype(np.int64))
        yield _Block(table, runs.astype(np.min_scalar_type(len(examples))), lengths)


def _as_labels(values: NDArray, rater: str) -> NDArray:
    if np.can_cast(values.dtype, np.uint16):
        return values
    with np.errstate(invalid="ignore"):
        labels = values.astype(np.uint16)
    if (labels != values).any():
        raise InputError(
            f"The map of {rater} holds {values[labels != values][0]}, "
            f"but labels must be whole numbers from 0 to {MAX_LABEL}."
        )
    return labels


def _joined(tables: Sequence[VoteTable]) -> tuple[VoteTable, Indices]:
    table, places = VoteTable(
        tables[0].raters,
        np.concatenate([table.votes for table in tables], axis=1),
        np.concatenate([table.counts for table in tables]),
    ).collapsed()
    if len(table.counts) > MAX_COMBINATIONS:
        raise InputError(
            f"The maps hold more than the limit of {MAX_COMBINATIONS:,} combinations of labels. "
            "Are they images or noise, and not label maps?"
        )
    return table, places


def distinct(columns: Sequence[NDArray]) -> tuple[Indices, Indices]:
    """One position of each distinct combination, in sorted order, and every position's number."""
    sizes = [int(column.max()) + 1 for column in columns]
    keys: NDArray = np.zeros(len(columns[0]), np.int32 if math.prod(sizes) < 2**31 else np.int64)
    span = 1
    for column, size in zip(columns, sizes, strict=True):
        if span * size >= 2**63:
            # Many raters would overflow the key, so renumber the combinations seen so far.
            seen, keys = np.unique(keys, return_inverse=True)
            span = len(seen)
        keys *= size
        keys += column
        span *= size
    if span > min(_MAX_LOOKUP, 16 * len(keys)):
        # Asked for the first positions too, numpy would sort stably, at a third of the speed.
        seen, keys = np.unique(keys, return_inverse=True)
        span = len(seen)
    wide_keys = keys.astype(np.intp)
    example_of_key = np.full(span, -1)
    example_of_key[wide_keys] = np.arange(len(keys))
    used = example_of_key >= 0
    return example_of_key[used], (np.cumsum(used) - 1).take(wide_keys)
