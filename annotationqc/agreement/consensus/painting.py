"""A case's results as maps, to show or to save."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from annotationqc.agreement.consensus.fused_case import CaseResult
from annotationqc.agreement.consensus.vote_table import PixelIndex, VoteTable
from annotationqc.agreement.maps import CaseMaps, LabelMap
from annotationqc.errors import InputError
from annotationqc.images.grid import Index

TIE = 101
"""In a heat map, above the percentages."""
_MAX_SEARCHED_PIXELS = 2**21


@dataclass(frozen=True)
class Region:
    location: Index
    """Deep inside it."""
    box: tuple[Index, Index]
    pixels: int
    """Estimated from a sample of the pixels, on large maps."""


def index_of(maps: CaseMaps, table: VoteTable | None) -> PixelIndex:
    """Where the combinations of a table that was counted earlier lie in the same maps."""
    if table and set(table.raters) <= set(maps.maps):
        index = PixelIndex(
            {rater: maps.maps[rater] for rater in table.raters}, maps.extra_background
        )
        counted = index.table
        if np.array_equal(counted.votes, table.votes) and (counted.counts == table.counts).all():
            return index
    raise InputError(f"The maps of {maps.case} are not those that were analysed. Analyse again.")


class CasePainter:
    """Takes one pass over the maps and does not keep them. It serves every Analysis of the same
    votes, so each method takes the case as the current Analysis sees it."""

    def __init__(self, maps: CaseMaps, case: CaseResult) -> None:
        self._index = index_of(maps, case.votes.table)

    def labels(self, case: CaseResult, source: str) -> LabelMap:
        """Any of `case.sources`, or an excluded rater, with labels merged."""
        return self._index.paint_labels(case.labels(source))

    def annotated(self, case: CaseResult) -> NDArray[np.bool_]:
        """Where any map that takes part has a label above 0."""
        return self._index.paint(np.asarray(case.pixels.among(case.drawn).votes.any(axis=0)))

    def differences(self, case: CaseResult, a: str, b: str) -> NDArray[np.uint8]:
        """1 where two sources differ."""
        differing = [case.labels(x) != case.labels(y) for x, y in case.side_pairs(a, b)]
        return self._index.paint(np.any(differing, axis=0).astype(np.uint8))

    def undecided(self, case: CaseResult, source: str) -> NDArray[np.uint8]:
        """1 where a consensus has only two voters, and they differ."""
        sides = case.sides(source)
        return self.differences(case, sides[0], sides[-1])

    def heat(self, case: CaseResult, ties_of: str | None = None) -> NDArray[np.uint8]:
        """The percentage of pairs of raters that differ, or `TIE` where that consensus is tied."""
        heat = np.ceil(100 * case.differing_pairs - 1e-9).astype(np.uint8)
        if ties_of is not None and ties_of in case.consensuses:
            heat[case.consensus(ties_of).tied] = TIE
        return self._index.paint(heat)

    def largest_dispute(
        self, case: CaseResult, between: tuple[str, str] | None = None
    ) -> Region | None:
        """The largest connected region in which the raters, or two sources, are not unanimous."""
        disputed = self.differences(case, *between) if between else self.heat(case)
        return _largest_region(disputed)


def _largest_region(mask: NDArray) -> Region | None:
    from scipy import ndimage

    step = 1
    while mask[::step, ::step, ::step].size > _MAX_SEARCHED_PIXELS:
        step += 1
    sample = mask[::step, ::step, ::step]
    corner = np.zeros(3, int)
    if not sample.any():
        if not mask.any():
            return None
        # A dispute that the sample missed is small, so look closely around one of its pixels.
        corner = np.maximum(np.array(np.unravel_index(mask.argmax(), mask.shape)) - 64, 0)
        sample, step = mask[tuple(slice(start, start + 128) for start in corner)], 1
    regions = ndimage.label(sample)[0]
    sizes = np.bincount(regions.ravel())
    largest = int(sizes[1:].argmax()) + 1
    box = ndimage.find_objects(regions, largest)[-1]
    inside = regions[box] == largest
    plane = inside.squeeze()
    depth = ndimage.distance_transform_cdt(np.pad(np.atleast_1d(plane), 1), "taxicab")
    deepest = depth[(slice(1, -1),) * depth.ndim].argmax()
    start = np.array([side.start for side in box])

    def index(position: NDArray) -> Index:
        k, j, i = (corner + position * step).tolist()
        return i, j, k

    return Region(
        index(start + np.unravel_index(deepest, inside.shape)),
        (index(start), index(start + inside.shape - 1)),
        int(sizes[largest]) * step ** sum(side > 1 for side in mask.shape),
    )
