"""Agreement on each structure, in figures that the amount of background does not move."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

import numpy as np

from annotationqc.agreement.consensus.case_shapes import (
    BETWEEN,
    SidePair,
    comparisons,
    kept_distances,
)
from annotationqc.agreement.consensus.fused_case import CaseResult
from annotationqc.agreement.consensus.whole_structures import shared_pixels
from annotationqc.agreement.measures.analysis import Analysis
from annotationqc.stats.icc import ICC_FORMS, icc_from_sums, icc_sums, standardised
from annotationqc.stats.intervals import UNBOUNDED, Estimate, Estimates, Floats, ratio
from annotationqc.wording import counted

FIGURES = ("dice", "surface_dice", "hausdorff_95", "volume_difference", "conformity")
_SIZE_UNITS = {("mm", 3): "mL", ("mm", 2): "mm²", ("pixel", 3): "voxels", ("pixel", 2): "pixels"}
_LIMITS = 1.96


@dataclass(frozen=True)
class InCase:
    """One structure in one case. Each figure is a mean over the pairs of which either drew it."""

    case: str
    drawn_by: int
    raters: int
    dice: float
    surface_dice: float
    hausdorff_95: float
    """Over the pairs of which both drew it."""
    volume_difference: float
    conformity: float
    """The generalised conformity index: the pairs' overlaps over the pairs' unions."""
    measured: bool
    """Whether its distances are known."""
    overlap: tuple[float, float]
    """Dice's numerator and denominator in voxels, as means over all pairs."""


@dataclass(frozen=True)
class StructureRow:
    label: int
    name: str
    comparison: str
    cases: tuple[InCase, ...]
    figures: dict[str, Estimate]
    """By the names in FIGURES: the mean over the cases. Also `pooled_dice`, of all their voxels."""

    @property
    def one_rater_only(self) -> int:
        return sum(each.drawn_by == 1 for each in self.cases)

    @property
    def not_drawn_by_all(self) -> int:
        return sum(each.drawn_by < each.raters for each in self.cases)

    @property
    def worst_cases(self) -> list[str]:
        return [each.case for each in sorted(self.cases, key=lambda each: each.dice)]


@dataclass(frozen=True)
class Limits:
    """Bland and Altman's, of a's volume minus b's. Without names, of any two raters."""

    a: str
    b: str
    bias: Estimate
    lower: Estimate
    upper: Estimate


@dataclass(frozen=True, eq=False)
class Volumes:
    label: int
    name: str
    values: Floats
    """Cases x voters: 0 where a rater left it out, NaN without a map or where nobody drew it."""
    icc: Estimate
    limits: Limits
    """Of the only pair, or else of any two raters."""
    pairs: np.ndarray
    """(pairs, 2): the places of the voters who are compared by name."""
    of_pairs: Estimates
    """The bias, the lower and the upper limit of one pair after another."""


@dataclass(frozen=True)
class StructureTable:
    rows: tuple[StructureRow, ...]
    volumes: tuple[Volumes, ...]
    cases: tuple[str, ...]
    voters: tuple[str, ...]
    matched: bool
    """Whether a rater's name is one person in all cases."""
    unit: str
    """Of distances. Empty if the cases differ in it."""
    size_unit: str
    tolerance: float
    resampled: str

    @property
    def size_name(self) -> str:
        return "area" if self.size_unit in ("mm²", "pixels") else "volume"

    @property
    def icc_form(self) -> str:
        return _icc_form(self.matched)

    @property
    def unmeasured(self) -> int:
        return len({each.case for row in self.rows for each in row.cases if not each.measured})


def structure_table(analysis: Analysis) -> StructureTable:
    """Needs no maps. Distances that were not measured under these settings are undefined."""
    cases, voters = list(analysis.cases.values()), analysis.voters
    shapes = [case.votes.shapes for case in cases if case.table and len(case.drawn) > 1]
    kinds: set[tuple[Any, Any]] = {(each.get("unit"), each.get("dimensions")) for each in shapes}
    units = {unit for unit, _ in kinds}
    unit = (units.pop() or "") if len(units) == 1 else ""
    size_unit = _SIZE_UNITS.get(kinds.pop(), "") if len(kinds) == 1 else ""
    on_slides = bool(shapes) and all("pixel_area" in each for each in shapes)
    size_unit, key = ("mm²", "pixel_area") if on_slides else (size_unit, "voxel")
    found: dict[tuple[int, str], list[InCase]] = defaultdict(list)
    sizes: dict[int, Floats] = defaultdict(lambda: np.full((len(cases), len(voters)), np.nan))
    for number, case in enumerate(cases):
        voxel = case.votes.shapes.get(key, math.nan) if size_unit else math.nan
        for label, own, compared in _of_case(case, voxel / (1000 if size_unit == "mL" else 1)):
            for comparison, each in compared.items():
                found[label, comparison].append(each)
            if BETWEEN in compared:
                sizes[label][number, [voters.index(rater) for rater in case.voters]] = own

    def name(label: int) -> str:
        return analysis.votes.label_names.get(label) or f"Label {label}"

    rows = [
        StructureRow(label, name(label), comparison, tuple(each), _means(analysis, each, unit))
        for (label, comparison), each in sorted(
            found.items(), key=lambda item: (item[0][0], item[0][1] != BETWEEN)
        )
    ]
    volumes = [_volumes(analysis, label, name(label), sizes[label]) for label in sorted(sizes)]
    return StructureTable(
        tuple(rows),
        tuple(volumes) if size_unit else (),
        tuple(analysis.cases),
        voters,
        not analysis.settings.unmatched_raters,
        unit,
        size_unit,
        analysis.settings.tolerance,
        analysis.units,
    )


def _of_case(case: CaseResult, voxel: float) -> Iterator[tuple[int, Floats, dict[str, InCase]]]:
    """Each structure, with the voters' volumes of it."""
    stored, compared = case.votes.layers or case.votes.table, comparisons(case)
    if stored is None or not compared:
        return
    table = stored.relabelled(case.settings.new_values)
    paired = (side for pairs in compared.values() for pair in pairs for side in pair)
    sides = list(dict.fromkeys([*((rater,) for rater in case.voters), *paired]))
    place = {side: number for number, side in enumerate(sides)}
    places = {name: np.array([[place[s] for s in p] for p in ps]) for name, ps in compared.items()}
    single = np.array([len(side) == 1 for side in sides])
    for label in filter(None, table.labels().tolist()):
        shared = shared_pixels(table, label, sides)
        found = {
            name: _in_case(case, label, compared[name], at, single, shared, voxel)
            for name, at in places.items()
            if shared.diagonal()[at].any()
        }
        yield label, shared.diagonal()[: len(case.voters)] * voxel, found


def _in_case(
    case: CaseResult,
    label: int,
    pairs: list[SidePair],
    places: np.ndarray,
    single: np.ndarray,
    shared: Floats,
    voxel: float,
) -> InCase:
    """`places` has the pairs' rows in `shared`, and `single` says which rows are of one rater."""
    a, b = shared.diagonal()[places].T
    common, either, both = shared[tuple(places.T)], a + b > 0, a * b > 0
    kept = (kept_distances(case, pairs[n], label) for n in np.flatnonzero(both))
    known = list(filter(None, takewhile(bool, kept)))
    measured = len(known) == int(both.sum())
    raters = np.unique(places[single[places]])
    return InCase(
        case.name,
        int(np.count_nonzero(shared.diagonal()[raters])),
        len(raters),
        float(np.mean(2 * common[either] / (a + b)[either])),
        sum(each.surface_dice for each in known) / int(either.sum()) if measured else math.nan,
        sum(each.hausdorff_95 for each in known) / len(known) if measured and known else math.nan,
        float(np.abs(a - b)[either].mean() * voxel),
        float(common.sum() / (a + b - common).sum()),
        measured,
        (float(2 * common.mean()), float((a + b).mean())),
    )


def _means(analysis: Analysis, cases: Sequence[InCase], unit: str) -> dict[str, Estimate]:
    number_of = {name: number for number, name in enumerate(analysis.cases)}
    values = np.full((len(number_of), len(FIGURES)), np.nan)
    overlaps = np.zeros((len(number_of), 1, 2))
    for each in cases:
        values[number_of[each.case]] = [getattr(each, name) for name in FIGURES]
        overlaps[number_of[each.case]] = each.overlap
    sums = np.stack([np.nan_to_num(values), ~np.isnan(values)], axis=-1)
    found = dict(zip(FIGURES, analysis.estimate(sums, ratio, (0, math.inf)), strict=True))
    for name in ("dice", "surface_dice", "conformity"):
        found[name] = replace(found[name], high=float(np.minimum(found[name].high, 1)))
    [found["pooled_dice"]] = analysis.estimate(overlaps, ratio, (0, 1))
    mixed = Estimate(math.nan, reason="undefined: the cases differ in their units")
    if not found["volume_difference"].n:
        found["volume_difference"] = mixed
    if not found["hausdorff_95"].n:
        found["hausdorff_95"] = Estimate(math.nan, reason="undefined: no two drew it in one case")
    # A mean without the largest structures would flatter the raters.
    if left_out := sum(not each.measured for each in cases):
        absent = Estimate(math.nan, reason=f"left out: not measured in {counted(left_out, 'case')}")
        found |= {"surface_dice": absent, "hausdorff_95": absent}
    elif not unit:
        found |= {"surface_dice": mixed, "hausdorff_95": mixed}
    return found


def _icc_form(matched: bool) -> str:
    return "icc_2_1" if matched else "icc_1_1"


def _volumes(analysis: Analysis, label: int, name: str, values: Floats) -> Volumes:
    raters, matched = analysis.voters, not analysis.settings.unmatched_raters
    form = ICC_FORMS.index(_icc_form(matched))
    sums = np.array([icc_sums(row[None]) for row in standardised(values)])
    [icc] = analysis.estimate(
        sums[:, None], lambda totals: icc_from_sums(np.nan_to_num(totals), len(raters))[..., form]
    )
    if math.isnan(icc.value):
        icc = replace(icc, reason="undefined: one case, or volumes that do not vary")
    pairs = np.transpose(np.triu_indices(len(raters), 1))
    gaps = values[:, pairs[:, 0]] - values[:, pairs[:, 1]]
    moments = np.stack([~np.isnan(gaps), *np.nan_to_num([gaps, gaps**2])], axis=-1)
    named = moments[..., 0].any(axis=0) & matched
    pairs, of_pairs = pairs[named], _limits_of_pairs(analysis, moments[:, named])
    if len(pairs) == 1:
        limits = Limits(raters[pairs[0, 0]], raters[pairs[0, 1]], *of_pairs)
    else:
        each_case = moments.sum(axis=1, keepdims=True)
        each_case /= np.maximum(each_case[..., :1], 1)
        [upper] = analysis.estimate(
            each_case, lambda sums: _LIMITS * np.sqrt(sums[..., 2] / sums[..., 0]), (0, math.inf)
        )
        lower = replace(upper, value=-upper.value, low=-upper.high, high=-upper.low)
        bias = Estimate(0.0, n=upper.n, reason="no interval: the two raters have no order")
        limits = Limits("", "", bias, lower, upper)
    return Volumes(label, name, values, icc, limits, pairs, of_pairs)


def _limits_of_pairs(analysis: Analysis, moments: Floats) -> Estimates:
    """Each is the mean difference plus so many standard deviations."""
    reach = np.tile([0, -_LIMITS, _LIMITS], moments.shape[1])

    def limit(sums: Floats) -> Floats:
        count, total, squares = np.moveaxis(sums, -1, 0)
        spread = np.sqrt(np.maximum(squares - total**2 / count, 0) / (count - 1))
        return total / count + np.where(reach, reach * spread, 0)

    found = analysis.estimate(moments.repeat(3, axis=1), limit, UNBOUNDED)
    found.reason[np.isnan(found.value)] = "undefined: one case"
    return found
