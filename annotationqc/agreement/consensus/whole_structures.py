"""Each source's structures as wholes, where those of one rater may lie on one another."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from annotationqc.agreement.consensus.fused_case import CaseResult
from annotationqc.agreement.consensus.vote_table import Indices, Labels, PixelIndex, VoteTable
from annotationqc.agreement.maps import CaseMaps, LabelMap
from annotationqc.errors import InputError
from annotationqc.images.surfaces import Box, Mask

Side = tuple[str, ...]
"""One rater, or several of whom more than half decide."""

_VALUES_AT_ONCE = 2**17


def index_layers(maps: CaseMaps, box: Box = ()) -> tuple[PixelIndex, VoteTable]:
    """The table has a row for each rater's map, then one for each layer beneath."""
    beneath = [(rater, layer) for rater in maps.maps for layer in maps.beneath.get(rater, ())]
    raters, layers = zip(*maps.maps.items(), *beneath, strict=True)
    index = PixelIndex({str(number): layer[box] for number, layer in enumerate(layers)})
    return index, replace(index.table, raters=raters)


def drew(table: VoteTable, label: int, sides: Sequence[Side]) -> Mask:
    """Sides x combinations. A rater's structure is whole, whichever of their layers holds it."""
    found = np.zeros((len(sides), len(table.counts)), bool)
    for used, given in _drew_among_used(table, label, sides):
        found[:, used] = given
    return found


def shared_pixels(table: VoteTable, label: int, sides: Sequence[Side]) -> NDArray[np.float64]:
    """Sides x sides: the pixels of the structure that both drew."""
    shared = np.zeros((len(sides), len(sides)))
    for used, given in _drew_among_used(table, label, sides):
        counts = table.counts[used]
        # Single precision is twice as fast, and exact up to here.
        rows = given.astype(np.float32 if counts.sum() < 2**24 else float)
        shared += (rows * counts.astype(rows.dtype)) @ rows.T
    return shared


def _drew_among_used(
    table: VoteTable, label: int, sides: Sequence[Side]
) -> Iterator[tuple[Indices, Mask]]:
    """Some at a time of the combinations in which anyone gave the label, and `drew` of those."""
    given = table.votes == label
    used = np.flatnonzero(given.any(axis=0))
    layers, members = _memberships(table.raters, tuple(sides))
    half = members.sum(axis=1, keepdims=True) / 2
    sides_are_rows = np.array_equal(members @ layers, np.eye(len(given)))
    for some in np.array_split(used, 1 + len(used) * len(sides) // _VALUES_AT_ONCE):
        own = given.take(some, axis=1)
        if not sides_are_rows:
            own = members @ (layers @ own.astype(np.float32)).clip(max=1) > half
        yield some, own


@lru_cache(1)
def _memberships(rows: tuple[str, ...], sides: tuple[Side, ...]) -> tuple[NDArray, NDArray]:
    """(raters, rows of the table) and (sides, raters)"""
    raters = list(dict.fromkeys(rows))
    layers = np.array([[row == rater for row in rows] for rater in raters], np.float32)
    members = np.array([[rater in side for rater in raters] for side in sides], np.float32)
    return layers, members.reshape(len(sides), len(raters))


@dataclass(frozen=True)
class Said:
    """What some sources of a case say of each combination, in a form that a worker can take."""

    case: str
    table: VoteTable
    labels: Mapping[str, Labels]
    new_values: Mapping[int, int]
    wholes: Mapping[int, Said]
    """Of the structures that others lie on."""

    @staticmethod
    def of(case: CaseResult, sources: Sequence[str]) -> Said:
        assert case.votes.table
        labels = {source: case.labels(source) for source in sources}
        wholes = {label: Said.of(whole, sources) for label, whole in case.wholes.items()}
        return Said(case.name, case.votes.table, labels, case.settings.new_values, wholes)

    def structures(self, stored: VoteTable) -> Iterator[tuple[int, dict[str, Mask]]]:
        """For each label and source, its combinations in a table from `index_layers`."""
        raters, table = self.table.raters, stored.relabelled(self.new_values)
        if tuple(dict.fromkeys(stored.raters)) != raters:
            raise self._changed()
        on_top = self._places(stored.votes[: len(raters)])
        for label in filter(None, table.labels().tolist()):
            said, places, value = self, on_top, label
            if label in self.wholes:
                said, value = self.wholes[label], 1
                places = said._places(drew(table, label, [(r,) for r in raters]).astype(np.uint16))
            yield label, {source: own[places] == value for source, own in said.labels.items()}

    def layers(self, index: PixelIndex, stored: VoteTable, source: str) -> list[LabelMap]:
        """The source's structures in as few maps as hold them whole."""
        layers = [np.zeros(len(stored.counts), np.uint16)]
        for label, chosen in self.structures(stored):
            if all(layer[chosen[source]].any() for layer in layers):
                layers.append(np.zeros_like(layers[0]))
            next(layer for layer in layers if not layer[chosen[source]].any())[chosen[source]] = (
                label
            )
        return [index.paint_labels(layer) for layer in layers]

    def _places(self, votes: Labels) -> Indices:
        both = np.hstack([self.table.votes, votes])
        _, firsts, kinds = np.unique(both, axis=1, return_index=True, return_inverse=True)
        places: Indices = firsts[kinds.ravel()[len(self.table.counts) :]]
        if (places >= len(self.table.counts)).any():
            raise self._changed()
        return places

    def _changed(self) -> InputError:
        return InputError(
            f"The maps of {self.case} are not those that were analysed. Analyse again."
        )
