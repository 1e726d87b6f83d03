"""Plots of the table of structures: conformity, the raters' volumes, and their differences."""

from __future__ import annotations

import math
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from annotationqc.agreement.consensus.case_shapes import BETWEEN
from annotationqc.agreement.measures.structures import StructureRow, StructureTable, Volumes
from annotationqc.report.estimates import estimate_text
from annotationqc.report.page import new_figure, shortened

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PANELS = 6
_ROWS = 30
_INK, _GREY = "#1c2430", "#8a939e"
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", _INK, _GREY)
_MARKERS = "os^Dv<>P"


def structure_figures(table: StructureTable) -> dict[str, Figure]:
    """Of many structures, those with the least conformity."""
    rows = [row for row in table.rows if row.comparison == BETWEEN]
    rows.sort(key=lambda row: row.figures["conformity"].value)
    figures = {"conformity": _conformity(rows[:_ROWS])} if rows else {}
    labels = {row.label for row in rows[:_PANELS]}
    if shown := [each for each in table.volumes if each.label in labels]:
        figures |= {"volumes": _volumes(table, shown), "bland-altman": _differences(table, shown)}
    return figures


def _conformity(rows: list[StructureRow]) -> Figure:
    figure = new_figure(7, 1.2 + 0.34 * len(rows))
    axes = figure.subplots()
    for place, row in enumerate(rows):
        values, mean = [each.conformity for each in row.cases], row.figures["conformity"]
        axes.plot(values, [place - 0.2] * len(values), "|", color=_GREY, ms=7, clip_on=False)
        axes.plot([mean.low, mean.high], [place + 0.1] * 2, color=_INK, lw=1.4)
        axes.plot(mean.value, place + 0.1, "o", color=_INK, ms=4.5, clip_on=False)
    axes.set_yticks(range(len(rows)), [shortened(row.name) for row in rows], parse_math=False)
    axes.set(
        xlim=(-0.01, 1.01), ylim=(len(rows) - 0.5, -0.6), xlabel="Generalised conformity index"
    )
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def _panels(count: int) -> tuple[Figure, list[Any]]:
    columns = 2 if count == 4 else min(count, 3)
    rows = math.ceil(count / columns)
    figure = new_figure(max(3.2 * columns, 4.6), 2.9 * rows + 0.4)
    panels = [figure.add_subplot(rows, columns, number + 1) for number in range(count)]
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=8)
        axes.locator_params(nbins=5)
    return figure, panels


def _volumes(table: StructureTable, shown: list[Volumes]) -> Figure:
    figure, panels = _panels(len(shown))
    named, size = table.matched and len(table.voters) <= len(_COLOURS), table.size_name
    for axes, each in zip(panels, shown, strict=True):
        values = each.values[~np.isnan(each.values).all(axis=1)]
        means, marks = np.nanmean(values, axis=1), []
        axes.axline((0, 0), slope=1, color=_GREY, lw=0.8)
        for n, own in enumerate(values.T):
            style = {"marker": _MARKERS[n * named], "color": _COLOURS[n * named]}
            marks += axes.plot(means, own, ls="", ms=4, mfc="none", **style)
        title = f"{shortened(each.name)}\nICC {estimate_text(each.icc)}"
        axes.set_title(title, fontsize=9, parse_math=False)
        axes.set_xlabel(f"The case's mean {size} ({table.size_unit})", fontsize=9)
        axes.set_ylabel(f"A rater's {size} ({table.size_unit})", fontsize=9)
    if named:
        names = list(map(shortened, table.voters))
        legend = figure.legend(marks, names, loc="outside lower center", ncols=4, frameon=False)
        for text in legend.get_texts():
            text.set(parse_math=False, fontsize=8)
    return figure


def _differences(table: StructureTable, shown: list[Volumes]) -> Figure:
    figure, panels = _panels(len(shown))
    a, b = np.transpose(list(combinations(range(len(table.voters)), 2)))
    for axes, each in zip(panels, shown, strict=True):
        first, second, limits = each.values[:, a].ravel(), each.values[:, b].ravel(), each.limits
        # Of several raters none comes first, so a difference has no sign.
        gaps = first - second if limits.a else np.abs(first - second)
        axes.plot((first + second) / 2, gaps, "o", color=_COLOURS[0], ms=3.5, alpha=0.6)
        lines = [(limits.bias, "-"), (limits.upper, "--"), *[(limits.lower, "--")] * bool(limits.a)]
        for line, style in lines:
            if not math.isnan(line.value):
                axes.axhline(line.value, color=_INK, lw=0.9, ls=style)
        names = (shortened(name, 12) for name in (limits.a, limits.b))
        whose = " − ".join(names) if limits.a else "Two raters' absolute difference"
        axes.set_title(shortened(each.name), fontsize=9, parse_math=False)
        axes.set_xlabel(f"Their mean {table.size_name} ({table.size_unit})", fontsize=9)
        axes.set_ylabel(f"{whose} ({table.size_unit})", fontsize=9, parse_math=False)
    return figure
