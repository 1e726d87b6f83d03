"""Unclosed contours: a thin line of one label around an inside that was left at 0.

The search runs on a reduced copy of the slice. Only a slice with a long thin line costs more.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy  # It imports `ndimage` on first use, which most cases never come to.
from numpy.typing import NDArray

from annotationqc.agreement.checks.masks import (
    Mask,
    grown,
    highest_in_blocks,
    surrounded,
    thin_parts,
)
from annotationqc.agreement.maps import LabelMap, box_around

SHORTEST_LINE = 4
"""In widths."""

_REDUCED_SIDE = 704
_WIDEST_LINE = 24
_HALF_GAPS = (0, 1, 2, 4, 8, 16, 32, 64)
# Of the inside's border: as much as a half disc's arc. A line of many widths is no accident,
# and may leave more of the border to the filled regions that it touches.
_LEAST_SHARE = 0.6
_LONG_LINE, _LEAST_SHARE_IF_LONG = 30, 0.3
_EIGHT = np.ones((3, 3), bool)


@dataclass(frozen=True, eq=False)
class Outline:
    """On the reduced slice."""

    label: int
    inside: Mask
    line: Mask
    centre: tuple[int, int]
    """The row and column deepest inside."""


def widest_line(side: int, in_volume: bool) -> int:
    """In pixels. Brushes grow with the picture, and are finer on a scan's slices."""
    return math.ceil(np.clip(side / (100 if in_volume else 50), 3, _WIDEST_LINE))


class ReducedSlice:
    def __init__(self, labels: LabelMap, in_volume: bool) -> None:
        side = max(labels.shape)
        self.factor = math.ceil(side / _REDUCED_SIDE)
        # In two steps, so that a line beside a higher label is not swallowed by it.
        self._second = next((n for n in (2, 3) if self.factor % n == 0), 1)
        self._labels = highest_in_blocks(labels, self.factor // self._second)
        self._thin: dict[int, tuple[tuple[slice, ...], Mask, bool]] = {}
        self._surroundings: dict[int, tuple[Mask, Mask]] = {}
        self.width = math.ceil(widest_line(side, in_volume) / self.factor) + 2
        """A line is thin where it holds no square of this side."""

    def mask(self, label: int) -> Mask:
        return highest_in_blocks(self._labels == label, self._second)

    def thin(self, label: int) -> Mask:
        thin = np.zeros(self.empty.shape, bool)
        window, part, _ = self._thin_part(label)
        thin[window] = part
        return thin

    def is_mostly_thin(self, label: int) -> bool:
        return self._thin_part(label)[2]

    def surroundings(self, label: int) -> tuple[Mask, Mask]:
        """What lies near the label, and near its thin parts."""
        if label not in self._surroundings:
            near = grown(self.mask(label), self.width // 2)
            self._surroundings[label] = near, grown(self.thin(label), self.width)
        return self._surroundings[label]

    def _thin_part(self, label: int) -> tuple[tuple[slice, ...], Mask, bool]:
        """Only a box around it is kept, since a case may have thousands of these."""
        if label not in self._thin:
            mask = self.mask(label)
            thin = thin_parts(mask, self.width)
            window = box_around(thin) or (slice(0, 0), slice(0, 0))
            mostly = 2 * np.count_nonzero(thin) > np.count_nonzero(mask)
            self._thin[label] = window, thin[window].copy(), bool(mostly)
        return self._thin[label]

    @cached_property
    def empty(self) -> Mask:
        return ~highest_in_blocks(self._labels != 0, self._second)

    @cached_property
    def _beside_empty(self) -> Mask:
        return grown(self.empty, 1)

    @cached_property
    def long_beside_empty(self) -> set[int]:
        """The only labels that can have an outline."""
        rows, columns = self._labels.shape
        beside = self._beside_empty.repeat(self._second, 0).repeat(self._second, 1)
        found, pixels = np.unique(
            self._labels[beside[:rows, :columns] & (self._labels != 0)], return_counts=True
        )
        return set(found[pixels >= SHORTEST_LINE * self.width].tolist())

    def outlines(self, labels: Iterable[int]) -> list[Outline]:
        lines = {label: line for label in labels if (line := self._long_lines(label)).any()}
        drawn = box_around(~self.empty) if lines else None
        if not drawn:
            return []
        half_gaps = [gap for gap in _HALF_GAPS if gap <= max(self.empty[drawn].shape) / 6]
        margin = half_gaps[-1] + 1
        empty = np.pad(self.empty[drawn], margin, constant_values=True)
        depth = scipy.ndimage.distance_transform_cdt(empty)
        lines = {label: np.pad(line[drawn], margin) for label, line in lines.items()}
        candidates = [each for gap in half_gaps for each in self._enclosed(depth, gap, lines)]
        # A line has one inside: what it encloses best, with the narrowest gap among near equals.
        found = []
        taken = np.zeros_like(empty)
        for _, label, window, inside, line in sorted(candidates, key=lambda c: -c[0]):
            if (taken[window] & inside).any() or taken[window][line].mean() > 0.5:
                continue
            taken[window] |= inside | line
            padded = np.zeros((2, *empty.shape), depth.dtype)
            padded[:, window[0], window[1]] = depth[window] * inside, line
            whole = np.zeros((2, *self.empty.shape), depth.dtype)
            whole[:, drawn[0], drawn[1]] = padded[:, margin:-margin, margin:-margin]
            row, column = np.unravel_index(whole[0].argmax(), self.empty.shape)
            inside, line = whole > 0
            found.append(Outline(label, inside, line, (int(row), int(column))))
        return found

    def _long_lines(self, label: int) -> Mask:
        """Thin parts beside unannotated pixels, without the corners and tips of filled regions."""
        thin = self.thin(label)
        line = np.zeros_like(thin)
        shore = thin & self._beside_empty
        if np.count_nonzero(shore) < SHORTEST_LINE * self.width:
            return line
        box = box_around(thin, self.width) or ()
        parts, count = scipy.ndimage.label(grown(thin[box], 1), _EIGHT)
        beside_empty = np.bincount(parts[shore[box]], minlength=count + 1)
        long = thin[box] & (beside_empty >= SHORTEST_LINE * self.width)[parts]
        if (surrounded(long) & ~grown(~self.empty[box], (self.width - 1) // 2)).any():
            line[box] = long
        return line

    def _enclosed(
        self, depth: NDArray[np.int32], half_gap: int, lines: dict[int, Mask]
    ) -> Iterable[tuple[float, int, tuple[slice, ...], Mask, Mask]]:
        """Unannotated regions that a square of side 2 half_gap + 1 cannot reach from outside."""
        least_depth = max((self.width + 1) // 2, 1.4 * half_gap)
        free, count = scipy.ndimage.label(depth > half_gap)
        if count < 2 or not ((free != free[0, 0]) & (depth >= least_depth)).any():
            return
        regions, _ = scipy.ndimage.label((depth > 0) & ~grown(free == free[0, 0], half_gap))
        windows = scipy.ndimage.find_objects(regions)
        for number in np.flatnonzero(np.bincount(regions[depth >= least_depth])[1:]) + 1:
            window = tuple(slice(max(s.start - 3, 0), s.stop + 3) for s in windows[number - 1])
            inside = regions[window] == number
            # Filled islands in it say nothing about how it was drawn.
            body = scipy.ndimage.binary_fill_holes(inside)
            shore = grown(body, 1) & ~body
            lengths = {
                label: np.count_nonzero(shore & grown(line[window], 1))
                for label, line in lines.items()
            }
            label = max(lengths, key=lambda label: lengths[label])
            share = lengths[label] / np.count_nonzero(shore)
            is_long = lengths[label] >= _LONG_LINE * self.width
            if share >= (_LEAST_SHARE_IF_LONG if is_long else _LEAST_SHARE):
                line = lines[label][window] & grown(inside, 3)
                yield lengths[label] * share * 0.98**half_gap, label, window, inside, line


def fill(labels: LabelMap, reduced: ReducedSlice, outline: Outline) -> None:
    """Give the inside its outline's label, in place. Only unannotated pixels change."""
    factor, reach = reduced.factor, reduced.width
    [small] = scipy.ndimage.find_objects(grown(outline.inside, reach).astype(np.uint8))
    part = labels[tuple(slice(s.start * factor, s.stop * factor) for s in small)]
    seeds = outline.inside[small].repeat(factor, 0).repeat(factor, 1)[: len(part), : part.shape[1]]
    regions, _ = scipy.ndimage.label(part == 0)
    row, column = ((c - s.start) * factor for c, s in zip(outline.centre, small, strict=True))
    inside = regions == regions[row, column]
    if inside[[0, -1]].any() or inside[:, [0, -1]].any():
        # The line has a gap: reach it from the inside, and go no further through the gap.
        inside = scipy.ndimage.binary_dilation(seeds, iterations=2 * factor, mask=inside)
    part[inside] = outline.label
