"""Unclosed contours in a case's maps, slice by slice, and the maps with them filled."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import reduce

import numpy as np

from annotationqc.agreement.checks.masks import grown, surrounded, thin_parts
from annotationqc.agreement.checks.outlines import (
    SHORTEST_LINE,
    Outline,
    ReducedSlice,
    fill,
    widest_line,
)
from annotationqc.agreement.maps import CaseMaps, Finding, LabelMap, box_around, label_areas
from annotationqc.images.grid import Grid, Index

KIND = "unclosed_contour"

Searched = dict[str, Collection[int]]
"""For each rater, the labels whose outlines to look for."""


def unclosed_contours(case: CaseMaps, labels: Searched) -> list[Finding]:
    """Contours on adjoining slices are one finding."""
    axis = _slice_axis(case.grid)
    in_volume = case.grid.shape[axis] > 1
    searches = _suspect_slices(case, labels, axis) if in_volume else {0: labels}
    findings: list[Finding] = []
    for number, searched in sorted(searches.items()):
        slices = {
            rater: ReducedSlice(np.moveaxis(values, axis, 0)[number], in_volume)
            for rater, values in case.maps.items()
            if labels[rater]
        }
        for rater, outline in _mistaken_outlines(slices, searched):
            factor = slices[rater].factor
            _add(findings, _finding(case, rater, outline, factor, axis, number), axis)
    return findings


def filled_map(case: CaseMaps, rater: str, findings: Iterable[Finding]) -> LabelMap:
    """A copy of the rater's map in which these findings' contours are filled."""
    axis = _slice_axis(case.grid)
    filled = case.maps[rater].copy()
    wanted: dict[int, list[Finding]] = {}
    for finding in findings:
        if (finding.case, finding.rater, finding.kind) == (case.case, rater, KIND) and finding.box:
            first, last = (corner[2 - axis] for corner in finding.box)
            for number in range(first, last + 1):
                wanted.setdefault(number, []).append(finding)
    for number, own in wanted.items():
        values = np.moveaxis(filled, axis, 0)[number]
        reduced = ReducedSlice(values.copy(), case.grid.shape[axis] > 1)
        for outline in reduced.outlines(set(label_areas(values)) - {0}):
            here = _finding(case, rater, outline, reduced.factor, axis, number)
            if any(_covers(finding, here, axis) for finding in own):
                fill(values, reduced, outline)
    return filled


def _slice_axis(grid: Grid) -> int:
    """People draw on the slices that were acquired, which are the thickest."""
    if 1 in grid.shape:
        return grid.shape.index(1)
    return int(np.argmax(np.multiply(grid.spacing, (1.05, 1, 1))))


def _suspect_slices(case: CaseMaps, labels: Searched, axis: int) -> dict[int, Searched]:
    """A first look at all slices at once, for a thin line around room that most others lack."""
    width = widest_line(max(np.delete(case.grid.shape, axis)), in_volume=True) + 2
    boxes = {rater: box for rater, values in case.maps.items() if (box := box_around(values, 1))}
    window = tuple(
        slice(min(side.start for side in sides), max(side.stop for side in sides))
        for sides in zip(*boxes.values(), strict=True)
    )
    stacks = {rater: np.moveaxis(case.maps[rater][window], axis, 0).copy() for rater in boxes}
    suspect: dict[int, Searched] = {}
    for label in {label for rater in stacks for label in labels[rater]}:
        box = box_around(reduce(np.logical_or, (stack == label for stack in stacks.values())), 1)
        assert box
        parts = {rater: stack[box].copy() for rater, stack in stacks.items()}
        lines = {
            rater: thin_parts(part == label, width) & grown(part == 0, 1)
            for rater, part in parts.items()
        }
        near = sum(grown(line, 2).view(np.uint8) for line in lines.values())
        for rater, line in lines.items():
            for k, alone in enumerate(line & (near <= (len(lines) + 1) // 2)):
                if np.count_nonzero(alone) < SHORTEST_LINE * width:
                    continue
                if (surrounded(line[k]) & ~grown(parts[rater][k] != 0, (width - 1) // 2)).any():
                    searched = suspect.setdefault(k + box[0].start + window[axis].start, {})
                    searched[rater] = [*searched.get(rater, ()), label]
    return suspect


def _mistaken_outlines(
    slices: dict[str, ReducedSlice], labels: Searched
) -> Iterator[tuple[str, Outline]]:
    """Vessels and walls are thin on purpose; then the other raters drew them thin too."""
    for rater, reduced in slices.items():
        others = [other for name, other in slices.items() if name != rater]
        suspect = [
            label
            for label in labels.get(rater, ())
            if label in reduced.long_beside_empty
            if not (others and all(each.is_mostly_thin(label) for each in (reduced, *others)))
        ]
        for outline in reduced.outlines(suspect):
            line, inside = np.flatnonzero(outline.line), np.flatnonzero(outline.inside)
            alike = sum(_has_same_line(other, outline.label, line, inside) for other in others)
            if 2 * alike <= len(others):
                yield rater, outline


def _has_same_line(other: ReducedSlice, label: int, line: np.ndarray, inside: np.ndarray) -> bool:
    """Whether this rater also drew along the line, and also left its inside unannotated."""
    near, near_thin = other.surroundings(label)
    along = near.take(line).mean() > 0.5 and near_thin.take(line).mean() > 0.25
    return bool(along and other.empty.take(inside).mean() > 0.5)


def _finding(
    case: CaseMaps, rater: str, outline: Outline, factor: int, axis: int, number: int
) -> Finding:
    def index(row: int | np.integer, column: int | np.integer) -> Index:
        position = [int(row), int(column)]
        position.insert(axis, number)
        k, j, i = np.minimum(position, np.subtract(case.grid.shape, 1)).tolist()
        return i, j, k

    rows, columns = np.nonzero(outline.inside | outline.line)
    box = (
        index(rows.min() * factor, columns.min() * factor),
        index((rows.max() + 1) * factor - 1, (columns.max() + 1) * factor - 1),
    )
    area = float(f"{np.count_nonzero(outline.inside) * factor**2:.2g}")
    message = f"An outline of label {outline.label} was not filled: about {area:,.0f} pixels."
    location = index(*np.multiply(outline.centre, factor))
    return Finding(case.case, rater, KIND, message, location, box, outline.label)


def _add(findings: list[Finding], new: Finding, axis: int) -> None:
    assert new.box
    for position, old in enumerate(findings):
        assert old.box
        adjoins = old.box[1][2 - axis] + 1 == new.box[0][2 - axis]
        if old.rater == new.rater and adjoins and _covers(old, new, axis):
            (i0, j0, k0), (i1, j1, k1) = np.sort([*old.box, *new.box], axis=0)[[0, -1]].tolist()
            box = ((i0, j0, k0), (i1, j1, k1))
            slices = box[1][2 - axis] - box[0][2 - axis] + 1
            message = f"An outline of label {old.label} was not filled, on {slices} slices."
            findings[position] = replace(old, box=box, message=message)
            return
    findings.append(new)


def _covers(finding: Finding, other: Finding, axis: int) -> bool:
    """Whether `other`, which is on one slice, is the same contour or continues it."""
    assert finding.box and finding.location and other.location
    if finding.location[2 - axis] == other.location[2 - axis]:
        return finding.location == other.location
    first, last = finding.box
    return finding.label == other.label and all(
        first[n] <= other.location[n] <= last[n] for n in range(3) if n != 2 - axis
    )
