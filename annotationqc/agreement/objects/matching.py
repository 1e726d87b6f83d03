"""Which of two raters' objects are the same, one to one."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from annotationqc.agreement.objects.runs import Floats, Ints, linked

MIN_IOU = 0.5
MAX_CANDIDATES = 5_000_000
_ROUNDING = 1e-9
_BATCH = 1000
_STEPS = 10**6


@dataclass(frozen=True, eq=False)
class Links:
    """Pairs of objects that may be the same."""

    first: Ints
    second: Ints
    quality: Floats
    """From 0 to 1: the IoU or, for points, 1 less the share of the distance allowed."""

    def only(self, kept: NDArray[np.bool_] | Ints) -> Links:
        return Links(self.first[kept], self.second[kept], self.quality[kept])


def overlapping(first: Ints, second: Ints, shared: Floats, sizes: tuple[Floats, Floats]) -> Links:
    """The pairs with an IoU above one half. Exactly one half stays out, whatever the rounding."""
    iou = shared / (sizes[0][first] + sizes[1][second] - shared)
    return Links(first, second, iou).only(iou > MIN_IOU + _ROUNDING)


def one_to_one(links: Links) -> Links:
    """As many pairs as possible, and among such choices the best in total quality."""
    first, second = links.first, links.second
    kept = (np.bincount(first)[first] == 1) & (np.bincount(second)[second] == 1)
    contested = np.flatnonzero(~kept)
    if len(contested):
        offset = int(first.max()) + 1
        group = linked(first, second + offset, offset + int(second.max()) + 1)[first]
        contested = contested[np.argsort(group[contested], kind="stable")]
        # The solver's time grows with the square of its input, so it gets a few groups at a time.
        cuts = np.unique(np.searchsorted(group[contested], group[contested[::_BATCH]]))
        for batch in np.split(contested, cuts[1:]):
            kept[batch] = _chosen(links.only(batch))
    return links.only(kept)


def _chosen(links: Links) -> NDArray[np.bool_]:
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    rows, columns = (
        np.unique(each, return_inverse=True)[1] for each in (links.first, links.second)
    )
    count = int(rows.max()) + 1
    # Each row has a column of its own for staying alone, which costs more than all pairs together.
    alone = np.arange(count)
    costs = np.append(1 + np.rint((1 - links.quality) * _STEPS), [(count + 1.0) * _STEPS] * count)
    places = np.append(rows, alone), np.append(columns, alone + columns.max() + 1)
    graph = csr_array((costs, tuple(each.astype(np.int32) for each in places)))
    return np.asarray(min_weight_full_bipartite_matching(graph)[1][rows] == columns)
