"""A quick look into a few files: what kind of thing each holds, and how alike two of them are."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from annotationqc.agreement.maps import MAX_LABEL, Colour, LabelMap, box_around, label_areas
from annotationqc.agreement.reading.composed import only_segment
from annotationqc.agreement.reading.drawings import Drawing
from annotationqc.agreement.reading.entries import Case
from annotationqc.agreement.reading.formats import open_map
from annotationqc.agreement.reading.greys import Kind, cut, kind_of
from annotationqc.agreement.reading.rasterise import (
    Stack,
    bounds_of,
    finest_downsample,
    rasterise,
    slide_grid,
)
from annotationqc.agreement.reading.roles import annotations_of
from annotationqc.agreement.reading.scheme import Scheme, name_key
from annotationqc.agreement.reading.slide_case import on_whole_slide
from annotationqc.agreement.reading.stored import MapFile, as_labels
from annotationqc.errors import InputError
from annotationqc.images.dicom import is_dicom
from annotationqc.images.grid import Grid, transform
from annotationqc.images.slides import Extent

_KEPT_PIXELS = 2**22
_DRAWN_PIXELS = 2**18
_POINTS = 1500
_MUCH = 0.05
_FEW_COLOURS = 32
_KEPT_DRAWING_BYTES = 2**26
# Of a file with fewer pixels than these, a second and a third case are looked at.
_LARGE = (2**24, 2**22)

Item = Mapping[str, Path]
"""The raters' files of one case, or of one structure in it."""
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Sketch:
    """What is drawn in a file: cropped, and thinned out if that is still large."""

    labels: LabelMap
    grid: Grid
    whole: Grid
    """The file's own."""
    kind: Kind = "labels"
    meanings: tuple[str | Colour, ...] = ()
    """The name or colour of each value, where the values themselves mean nothing."""
    palette: tuple[Colour, ...] = ()
    is_picture: bool = False
    is_drawing: bool = False
    nested: tuple[tuple[str, str], ...] = ()
    """Classes whose outlines take much of another's, each with that other."""

    @cached_property
    def areas(self) -> dict[int, int]:
        """Of all values but 0."""
        return {value: area for value, area in label_areas(self.labels).items() if value}

    @cached_property
    def points(self) -> NDArray[np.float64]:
        """Some of its drawn pixels, in RAS."""
        drawn = np.flatnonzero(self.labels.ravel() > 0)
        if len(drawn) > _POINTS:
            drawn = drawn[np.random.default_rng(0).integers(len(drawn), size=_POINTS)]
        return self.grid.to_ras(np.column_stack(np.unravel_index(drawn, self.grid.shape)[::-1]))

    @cached_property
    def _to_index(self) -> NDArray[Any]:
        return np.linalg.inv(self.grid.ijk_to_ras)

    @cached_property
    def _under(self) -> WeakKeyDictionary[Sketch, NDArray[np.int64]]:
        return WeakKeyDictionary()

    def compares_with(self, other: Sketch) -> bool:
        same_frame = self.is_picture == other.is_picture or self.whole.shape == other.whole.shape
        return self.is_drawing == other.is_drawing and same_frame

    def under(self, other: Sketch, points: NDArray[np.float64] | None = None) -> NDArray[np.int64]:
        """Its values at the other's points."""
        if points is None:
            if other not in self._under:
                self._under[other] = self.under(other, other.points)
            return self._under[other].copy()
        matrix = self._to_index
        if self.is_picture != other.is_picture:
            matrix = matrix @ self.whole.ijk_to_ras @ np.linalg.inv(other.whole.ijk_to_ras)
        indices = np.rint(transform(matrix, points))[:, ::-1]
        inside = ((indices >= 0) & (indices < self.grid.shape)).all(axis=1)
        values = np.zeros(len(points), np.int64)
        values[inside] = self.labels[tuple(indices[inside].astype(int).T)]
        return values

    def meaning(self, value: int) -> object:
        return self.meanings[value] if self.meanings else value

    def all_as(self, name: str) -> Sketch:
        return replace(self, labels=(self.labels > 0).view(np.uint8), meanings=("", name))

    def with_values(self, by_colour: Mapping[Colour, int]) -> Sketch:
        """With its colours as their labels."""
        if not self.meanings:
            return self
        labels = [by_colour.get(one, 0) if isinstance(one, tuple) else 0 for one in self.meanings]
        return replace(self, labels=np.array(labels, np.uint16)[self.labels], meanings=())


def votes(sketches: Sequence[Sketch]) -> NDArray[np.int64]:
    """A row of values for each, at points where any of them is drawn."""
    return np.array([np.concatenate([one.under(at) for at in sketches]) for one in sketches])


def likeness(one: Sketch, other: Sketch) -> float:
    """About their Dice. Half of it is earned by regions that match under any labels."""
    if one.is_picture and other.is_picture and one.whole.shape != other.whole.shape:
        return 0.0
    there, back = _covered(one, other), _covered(other, one)
    return 2 * there * back / (there + back) if there else 0.0


def _covered(one: Sketch, other: Sketch) -> float:
    theirs = other.under(one)
    if len(one.areas) == len(other.areas) == 1:
        return float(np.mean(theirs > 0))
    keys, counts = np.unique(one.under(one) * (MAX_LABEL + 1) + theirs, return_counts=True)
    found = zip(keys.tolist(), counts.tolist(), strict=True)
    pairs = Counter({divmod(key, MAX_LABEL + 1): count for key, count in found})
    best = {own: count for (own, value), count in pairs.most_common()[::-1] if value}
    same = sum(n for (a, b), n in pairs.items() if b and one.meaning(a) == other.meaning(b))
    if one.palette != other.palette:
        alike = (n for (a, b), n in pairs.items() if one.palette[a:][:1] == other.palette[b:][:1])
        same = max(same, sum(alike))
    if set(map(one.meaning, one.areas)).isdisjoint(map(other.meaning, other.areas)):
        same = sum(best.values()) * (len(one.areas) == len(other.areas))
    return (sum(best.values()) + same) / (2 * len(theirs))


class Contents:
    """Opens and decodes each file at most once, however many tests ask for it."""

    def __init__(self) -> None:
        self._opened: dict[Path, MapFile | Drawing | InputError] = {}
        self._sketches: dict[Path, Sketch | None] = {}
        self._likeness: dict[frozenset[Path], float] = {}
        self._colours: dict[Path, set[Colour]] = {}
        self._extents: dict[Path, Extent] = {}
        self._drawing_bytes = 0

    def open(self, path: Path) -> MapFile | Drawing | InputError:
        if path in self._opened:
            return self._opened[path]
        opened: MapFile | Drawing | InputError
        try:
            opened = open_map(path)
        except InputError as error:
            opened = error
        if isinstance(opened, Drawing):
            self._drawing_bytes += path.stat().st_size
        if not isinstance(opened, Drawing) or self._drawing_bytes < _KEPT_DRAWING_BYTES:
            self._opened[path] = opened
        return opened

    def open_in(self, case: Case, path: Path) -> MapFile | Drawing | InputError:
        """What a file had to assume alone, its case's image or other maps may settle."""
        opened = self.open(path)
        if opened.doubts if isinstance(opened, MapFile) else is_dicom(path):
            with suppress(InputError):
                return open_map(path, case.image, case.paths)
        return opened

    def put_on(self, extent: Extent, paths: Iterable[Path]) -> None:
        """From now on, these files' outlines are sketched where they lie on this slide."""
        for path in paths if any(extent.bounds[:2]) else ():
            self._extents[path] = extent
            self._sketches.pop(path, None)

    def grid(self, path: Path) -> Grid | None:
        """That of the image which it was drawn on, where that is known."""
        file = self.open(path)
        return file.reference or file.grid if isinstance(file, MapFile) else None

    def colours(self, path: Path) -> set[Colour]:
        """Empty unless it is a picture in few colours."""
        if path not in self._colours:
            file, self._colours[path] = self.open(path), set()
            with suppress(InputError):
                if isinstance(file, MapFile) and file.colours:
                    self._colours[path] = file.colours()
        return self._colours[path]

    def sketch(self, path: Path) -> Sketch | None:
        """None if it cannot be read."""
        if path not in self._sketches:
            file, self._sketches[path] = self.open(path), None
            with suppress(InputError), np.errstate(all="ignore"):
                if isinstance(file, Drawing):
                    drawing = on_whole_slide(file, self._extents.get(path))
                    self._sketches[path] = _of_drawing(annotations_of(drawing, Scheme()))
                elif isinstance(file, MapFile):
                    shown = set() if file.palette else self.colours(path)
                    self._sketches[path] = _of_file(file, shown)
        return self._sketches[path]

    def segment(self, path: Path, name: str) -> Sketch | None:
        """Of one segment, whole."""
        file = self.open(path)
        with suppress(InputError):
            if isinstance(file, Drawing):
                return _of_drawing(only_segment(file, name))
            if isinstance(file, MapFile):
                return _of_file(only_segment(file, name), set())
        return None

    def drawn(self, path: Path) -> Sketch | None:
        """Its sketch, if it is a map with something in it."""
        sketch = self.sketch(path)
        return sketch if sketch and sketch.kind != "scan" and sketch.areas else None

    def is_sketched(self, path: Path) -> bool:
        return path in self._sketches

    def likeness(self, one: Path, other: Path) -> float | None:
        """None where nothing can be told."""
        first, second = self.drawn(one), self.drawn(other)
        if not (first and second and first.compares_with(second)):
            return None
        if (pair := frozenset((one, other))) not in self._likeness:
            self._likeness[pair] = likeness(first, second)
        return self._likeness[pair]

    def rounds(self, path: Path) -> int:
        """How many cases like this file's can be looked at in about a second."""
        file = self.open(path)
        pixels = file.grid.pixels if isinstance(file, MapFile) else 0
        return 1 + sum(pixels < limit for limit in _LARGE)

    def chosen(self, items: Sequence[Item], count: int = 0) -> list[Item]:
        """A few items in which something is drawn, and enough others to have every rater."""
        chosen: list[Item] = []
        unseen = {rater for item in items for rater in item}
        order = shuffled(items)
        order.sort(key=lambda item: (len(item) < 2, -sum(map(self.is_sketched, item.values()))))
        count = count or (self.rounds(next(iter(order[0].values()))) if order else 0)
        tries = 4 * count
        for item in order:
            if count > 0 < tries:
                chosen.append(item)
                count -= any(map(self.drawn, item.values()))
                tries -= 1
            elif new := unseen & set(item):
                chosen.append({r: item[r] for n, r in enumerate(item) if r in new or n == 0})
            unseen -= set(item)
        return chosen

    def sample(self, items: Sequence[Item], count: int = 0) -> list[dict[str, Sketch]]:
        return [
            {rater: sketch for rater, path in item.items() if (sketch := self.sketch(path))}
            for item in self.chosen(items, count)
        ]


def shuffled(things: Sequence[T]) -> list[T]:
    """The same on every run. A regular step could fall in with the pattern of the names."""
    return random.Random(0).sample(list(things), len(things))


def pairs_in(sample: Sequence[Mapping[str, Sketch]], a: str, b: str) -> Iterator[list[Sketch]]:
    """Two raters' sketches, where both drew something."""
    for item in sample:
        pair = [item[rater] for rater in (a, b) if rater in item and item[rater].areas]
        if len(pair) == 2 and pair[0].compares_with(pair[1]):
            yield pair


def _of_drawing(drawing: Drawing) -> Sketch:
    bounds, stack = bounds_of([drawing]), Stack.of([drawing])
    downsample = finest_downsample(bounds, stack.slices, _DRAWN_PIXELS)
    grid = slide_grid(bounds, downsample, stack.slices)
    names = ("", *dict.fromkeys(name_key(segment.name) for segment in drawing.segments))
    scheme = Scheme(by_name={name: value for value, name in enumerate(names) if value})
    raster = rasterise(drawing, grid, stack, scheme)
    nested = tuple(
        (names[inner], names[outer])
        for (inner, outer), pixels in raster.cut_out.items()
        if pixels > _MUCH * np.count_nonzero(raster.labels == outer)
    )
    return Sketch(raster.labels, grid, grid, meanings=names, is_drawing=True, nested=nested)


def _of_file(file: MapFile, colours: set[Colour]) -> Sketch:
    if file.values is None:
        names = ("", *dict.fromkeys(name_key(segment.name) for segment in file.segments or ()))
        scheme = Scheme(by_name={name: value for value, name in enumerate(names) if value})
        return replace(_cropped(file.decode(scheme).labels, file), meanings=names)
    # A grey scan with an outline drawn on it has no more colours than a map may have.
    is_overlay = len(colours) > _FEW_COLOURS and "scan" in kind_of(file.values())
    if any(len(set(colour)) > 1 for colour in colours) and not is_overlay:
        background = (0, 0, 0) if (0, 0, 0) in colours else (255, 255, 255)
        shown = (background, *sorted(colours - {background}))
        scheme = Scheme(by_colour={colour: value for value, colour in enumerate(shown)})
        return replace(_cropped(file.decode(scheme).labels, file), meanings=shown)
    stored = file.values()
    stored = np.nan_to_num(stored) if stored.dtype.kind == "f" else stored
    if stored.dtype.kind != "u" and stored.min() < 0:
        with suppress(InputError):
            stored = as_labels(Path(), stored)
    sketch = _cropped(stored, file)
    values = sketch.labels
    if values.dtype != np.uint8:
        whole = np.rint(values) if values.dtype.kind == "f" else values
        fits = -0.5 < values.min() <= values.max() <= MAX_LABEL
        sketch = replace(sketch, labels=(whole if fits else values > 0).astype(np.uint16))
        is_plain = fits and np.array_equal(whole, values) and len(sketch.areas) < 16
    else:
        is_plain = len(sketch.areas) < 16
    if is_plain and (len(sketch.areas) < 3 or max(sketch.areas) < 128):
        return sketch
    kind = kind_of(stored)
    labels = sketch.labels if kind == "labels" else cut(values, None)
    return replace(sketch, labels=labels, kind=kind)


def _cropped(values: NDArray[Any], file: MapFile) -> Sketch:
    window = box_around(values) or (slice(0, 1),) * 3
    step = 1
    while values[window][::step, ::step, ::step].size > _KEPT_PIXELS:
        step *= 2
    # From multiples of the step, so that maps on one grid keep the same pixels.
    starts = [side.start // step * step for side in window]
    kept = values[tuple(slice(a, b.stop, step) for a, b in zip(starts, window, strict=True))].copy()
    move = np.diag([step, step, step, 1.0])
    move[:3, 3] = starts[::-1]
    slices, rows, columns = kept.shape
    grid = Grid((slices, rows, columns), file.grid.ijk_to_ras @ move, file.grid.unit)
    return Sketch(kept, grid, file.grid, palette=file.palette, is_picture=file.is_picture)
