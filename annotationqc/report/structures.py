"""The table of structures in words: for the command, the report and the panel."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from textwrap import wrap

from annotationqc.agreement.consensus.case_shapes import AGAINST_OTHERS, BETWEEN
from annotationqc.agreement.measures.structures import StructureRow, StructureTable, Volumes
from annotationqc.agreement.tables.structures import STRUCTURE_MEANINGS, structure_files
from annotationqc.report.estimates import estimate_text
from annotationqc.report.section import Section
from annotationqc.report.structure_figures import structure_figures
from annotationqc.stats.intervals import Estimate
from annotationqc.wording import counted, listed

_PRINTED_ROWS = 24
_NAMED = 4

POOLED_NOTE = " Pooled Dice takes all voxels together, so large structures count for more."


@dataclass(frozen=True)
class Cells:
    """A table as text. The first `names` columns are names, and the rest are numbers."""

    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    names: int
    footnotes: tuple[str, ...]

    def grouped(self) -> tuple[tuple[str, ...], dict[str, list[tuple[str, ...]]]]:
        """The header and the rows without a second column of names, and grouped by it."""
        groups: dict[str, list[tuple[str, ...]]] = {}
        for row in self.rows:
            groups.setdefault(row[1] * (self.names > 1), []).append((row[0], *row[self.names :]))
        return (self.header[0], *self.header[self.names :]), groups


def structure_section(table: StructureTable) -> Section:
    if not table.rows:
        return Section()
    cells = headline_cells(table)
    return Section(
        structure_files(table),
        STRUCTURE_MEANINGS,
        summary=_drawn_by_one(table),
        methods=_methods(table),
        template="structures.html",
        context={"headline": cells, "volumes": _volume_cells(table), "table": table},
        figures=partial(structure_figures, table),
        leads=True,
        printed=_printed(cells),
    )


def headline_cells(table: StructureTable) -> Cells:
    """A row for each of `table.rows`."""
    compared = any(row.comparison != BETWEEN for row in table.rows)
    header = (
        "Structure",
        *["Compared"] * compared,
        *("Cases", "One rater only", "Dice", "Pooled Dice", f"Surface Dice at {_tolerance(table)}"),
        _with_unit("95% Hausdorff", _plural(table.unit)),
        _with_unit(f"{table.size_name.capitalize()} difference", table.size_unit),
    )
    rows = tuple(
        (
            row.name,
            *[row.comparison] * compared,
            *(str(len(row.cases)), str(row.one_rater_only)),
            estimate_text(row.figures["dice"], 3),
            f"{row.figures['pooled_dice'].value:.3f}",
            estimate_text(row.figures["surface_dice"], 3),
            *(_amount(row.figures[name]) for name in ("hausdorff_95", "volume_difference")),
        )
        for row in table.rows
    )
    return Cells(header, rows, 1 + compared, tuple(_footnotes(table)))


def structure_summary(table: StructureTable) -> list[str]:
    """The structures' Dice in a sentence, and where only one rater drew them."""
    rows = sorted(_first_rows(table), key=lambda row: row.figures["dice"].value)
    texts = [f"{estimate_text(row.figures['dice'])} for {row.name}" for row in rows]
    which = f"ranges from {texts[0]} to {texts[-1]}" if rows[_NAMED:] else f"is {listed(texts)}"
    return [f"Mean Dice {rows[0].comparison} {which}.", *_drawn_by_one(table)]


def _first_rows(table: StructureTable) -> list[StructureRow]:
    return [row for row in table.rows if row.comparison == table.rows[0].comparison]


def _drawn_by_one(table: StructureTable) -> list[str]:
    where = [
        f"{row.name} in {row.one_rater_only} of {counted(len(row.cases), 'case')}"
        for row in _first_rows(table)
        if row.one_rater_only
    ]
    return [f"Only one rater drew {listed(where, _NAMED)}. Those count with a Dice of 0."] * bool(
        where
    )


def _plural(unit: str) -> str:
    return "pixels" if unit == "pixel" else unit


def _tolerance(table: StructureTable) -> str:
    return (
        f"{table.tolerance:g} {table.unit if table.tolerance == 1 else _plural(table.unit)}".strip()
    )


def _with_unit(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name


def _amount(estimate: Estimate, like: float | None = None) -> str:
    """Two or three digits, whether it is a nodule or a liver."""
    size = abs(estimate.value if like is None else like)
    digits = 1 if not size or math.isnan(size) else 1 - math.floor(math.log10(size))
    return estimate_text(estimate, min(max(digits, int(size < 100)), 7))


def _footnotes(table: StructureTable) -> list[str]:
    figures = [each for row in table.rows for each in row.figures.values()]
    notes = [
        "Means over cases, with 95% intervals." if _has_intervals(figures) else "Means over cases."
    ]
    if any("fewer than" in each.reason for each in figures):
        notes[0] += f" An interval needs 10 {table.resampled}."
    if any("is the same" in each.reason for each in figures):
        notes[0] += " A figure that is the same in every case has none."
    notes[0] += POOLED_NOTE
    if any(row.not_drawn_by_all for row in table.rows):
        notes.append(
            "A pair of which only one drew the structure counts with a Dice and surface Dice of 0, "
            "and has no distance."
        )
    if table.unmeasured:
        notes.append(
            f"Surface distances were left out in {counted(table.unmeasured, 'case')}, so no mean "
            "is given where those count. Ask for distances (--distances) to get them."
        )
    if not table.size_unit:
        notes.append("The cases differ in their units, so figures that have one are not pooled.")
    return notes


def _has_intervals(figures: Sequence[Estimate]) -> bool:
    return any(not each.reason for each in figures)


def _printed(cells: Cells) -> list[str]:
    """Narrow enough for a terminal: headings take two lines, and a comparison one of its own."""
    header, groups = replace(cells, rows=cells.rows[:_PRINTED_ROWS]).grouped()
    rows = [row for own in groups.values() for row in own]
    headings = [[*wrap(name, max(len(name) // 2 + 4, 9)), ""] for name in header]
    top = [[words[0] for words in headings], [" ".join(words[1:]).strip() for words in headings]]
    widths = [max(map(len, column)) for column in zip(*top, *rows, strict=True)]

    def line(row: Sequence[str]) -> str:
        return "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()

    lines = [*map(line, top)]
    for comparison, own in groups.items():
        lines += [f"({comparison})"] * bool(comparison) + list(map(line, own))
    if more := len(cells.rows[_PRINTED_ROWS:]):
        lines.append(f"And {counted(more, 'more row')} in structures.csv.")
    return [*lines, *wrap(" ".join(cells.footnotes), 100)]


def _volume_cells(table: StructureTable) -> Cells:
    between = {row.label: row for row in table.rows if row.comparison == BETWEEN}
    ordered = [each.limits for each in table.volumes if each.limits.a]
    header = (
        *("Structure", "Conformity index", f"ICC of {table.size_name}s"),
        *[_with_unit("Bias", table.size_unit)] * bool(ordered),
        *(_with_unit(f"{side} limit", table.size_unit) for side in ("Lower", "Upper")),
    )
    rows = tuple(_volume_row(each, between[each.label], bool(ordered)) for each in table.volumes)
    pairs = list(dict.fromkeys(f"{each.a} minus {each.b}" for each in ordered))
    whose = f"of {pairs[0]}" if len(pairs) == 1 == len(table.voters) - 1 else "between two raters"
    note = f"95% of the differences {whose} are expected within the limits of agreement."
    return Cells(header, rows, 1, (note + " volume_agreement.csv has each pair." * table.matched,))


def _volume_row(volumes: Volumes, row: StructureRow, with_bias: bool) -> tuple[str, ...]:
    limits = volumes.limits
    amounts = [*[limits.bias] * with_bias, limits.lower, limits.upper]
    width = limits.upper.value - limits.lower.value
    like = limits.bias.value if math.isnan(width) else width / 2
    shares = map(estimate_text, (row.figures["conformity"], volumes.icc))
    return volumes.name, *shares, *(_amount(each, like) for each in amounts)


def _methods(table: StructureTable) -> str:
    size, sentences = table.size_name, []
    surfaces = (
        f", the surface Dice at {_tolerance(table)} (weighted by surface area), the 95% Hausdorff "
        "distance (the larger of the two directions' 95th percentiles, between edge voxels)"
    ) * any(row.figures["hausdorff_95"].n for row in table.rows)
    sentences.append(
        f"For each structure we took Dice{surfaces} and the absolute difference in {size}, "
        "averaged over pairs within each case and then over cases."
    )
    if any(row.comparison == AGAINST_OTHERS for row in table.rows):
        sentences.append(
            "In cases with four raters or more, each was also compared with what more than half of "
            "the others drew."
        )
    if any(row.not_drawn_by_all for row in table.rows):
        sentences.append("Pairs of which only one drew a structure counted with an overlap of 0.")
    if table.volumes:
        form = "two-way random, absolute agreement" if table.matched else "one-way random"
        sentences.append(
            f"We also give the generalised conformity index, and for {size}s the ICC ({form}, "
            "single rater) and Bland-Altman limits of agreement."
        )
    return " ".join(sentences)
