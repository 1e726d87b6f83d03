"""Objects as runs of pixels along rows, so that cost follows what is drawn and not the grid."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array

from annotationqc.errors import InputError

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Shape3 = tuple[int, int, int]

MAX_RUNS = 10_000_000
_BLOCK_PIXELS = 2**22
_BLOCK_RUNS = 2**18


@dataclass(frozen=True, eq=False)
class Runs:
    """Positions count through a grid with a spare column and row, so no neighbour wraps around."""

    shape: Shape3
    starts: Ints
    """Ascending. Runs may overlap."""
    ends: Ints
    """One past the last pixel."""
    values: Ints

    def only(self, kept: NDArray[np.bool_]) -> Runs:
        return Runs(self.shape, self.starts[kept], self.ends[kept], self.values[kept])

    def sizes(self) -> Floats:
        """The pixels of each value."""
        return np.asarray(np.bincount(self.values, self.ends - self.starts), float)

    def centres(self) -> Floats:
        """The mean (i, j, k) of each value."""
        rows, first = np.divmod(self.starts, self.shape[2] + 1)
        lengths = self.ends - self.starts
        axes = first + (lengths - 1) / 2, *np.divmod(rows, self.shape[1] + 1)[::-1]
        sums = np.column_stack([np.bincount(self.values, axis * lengths) for axis in axes])
        return np.asarray(sums / self.sizes()[:, None])


def runs_in(block: NDArray[Any], shape: Shape3, corner: Sequence[int] = (0, 0, 0)) -> Runs:
    """Of all but 0, in a block whose first pixel lies at (k, j, i) of a grid of this shape."""
    width = block.shape[2]
    rows, step = block.reshape(-1, width or 1), max(1, _BLOCK_PIXELS // (width or 1))
    pieces, count = [], 0
    for top in range(0, len(rows), step):
        flat = rows[top : top + step].ravel()
        changes = np.append(True, flat[1:] != flat[:-1])
        changes[::width] = True
        starts = np.flatnonzero(changes)
        drawn = flat[starts] != 0
        lengths, starts = np.diff(starts, append=flat.size)[drawn], starts[drawn]
        k, j = np.divmod(starts // width + top, block.shape[1])
        row = (k + corner[0]) * (shape[1] + 1) + j + corner[1]
        first = row * (shape[2] + 1) + starts % width + corner[2]
        pieces.append(Runs(shape, first, first + lengths, flat[starts].astype(np.int64)))
        if (count := count + len(first)) > MAX_RUNS:
            raise InputError(f"Its objects are past the limit of {MAX_RUNS:,} runs of pixels.")
    return joined(pieces, shape)


def joined(pieces: Sequence[Runs], shape: Shape3) -> Runs:
    if len(pieces) == 1:
        return pieces[0]
    starts, ends, values = (
        np.concatenate([np.empty(0, np.int64), *(getattr(each, name) for each in pieces)])
        for name in ("starts", "ends", "values")
    )
    order = np.argsort(starts, kind="stable")
    return Runs(shape, starts[order], ends[order], values[order])


def components(runs: Runs) -> Runs:
    """Numbered from 0: pixels of one value that touch, if only at a corner."""
    row = runs.shape[2] + 1
    plane = row * (runs.shape[1] + 1)
    steps = (0, row, plane - row, plane, plane + row) if runs.shape[0] > 1 else (0, row)
    numbers = np.arange(len(runs.starts))
    for step in steps if len(numbers) else ():
        links = []
        for a, b in _meeting(runs.starts + step - 1, runs.ends + step + 1, runs):
            same = (runs.values[a] == runs.values[b]) & (numbers[a] != numbers[b])
            links.append([numbers[a[same]], numbers[b[same]]])
        above, below = np.hstack(links)
        numbers = linked(above, below, int(numbers.max()) + 1)[numbers]
    return replace(runs, values=numbers)


def linked(first: Ints, second: Ints, count: int) -> Ints:
    """For each of `count` things, the number of the group that these links put it in."""
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(first), bool), (first, second)), (count, count))
    return np.asarray(connected_components(graph, directed=False)[1], np.int64)


def shared_pixels(first: Runs, second: Runs) -> tuple[Ints, Ints, Floats]:
    """Each value of `first` and of `second` that overlap, and by how much."""
    count = int(second.values.max(initial=0)) + 1
    keys, pixels = [np.empty(0, np.int64)], [np.empty(0)]
    for a, b in _meeting(first.starts, first.ends, second):
        start = np.maximum(first.starts[a], second.starts[b])
        pairs, places = np.unique(first.values[a] * count + second.values[b], return_inverse=True)
        keys.append(pairs)
        lengths = np.minimum(first.ends[a], second.ends[b]) - start
        pixels.append(np.asarray(np.bincount(places, lengths), float))
    pairs, places = np.unique(np.concatenate(keys), return_inverse=True)
    return (
        pairs // count,
        pairs % count,
        np.asarray(np.bincount(places, np.concatenate(pixels)), float),
    )


def _meeting(starts: Ints, ends: Ints, runs: Runs) -> Iterator[tuple[Ints, Ints]]:
    """In blocks, the places of these stretches and of the runs that overlap them."""
    reach = np.maximum.accumulate(runs.ends)
    for offset in range(0, len(starts), _BLOCK_RUNS):
        block = slice(offset, offset + _BLOCK_RUNS)
        low = np.searchsorted(reach, starts[block], "right")
        counts = (np.searchsorted(runs.starts, ends[block]) - low).clip(0)
        a = np.repeat(np.arange(len(low)), counts)
        b = np.arange(len(a)) + (low - counts.cumsum() + counts)[a]
        meet = runs.ends[b] > starts[a + offset]
        yield a[meet] + offset, b[meet]
