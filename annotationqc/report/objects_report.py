"""What `agree --objects` adds to the results."""

from __future__ import annotations

from collections import Counter
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from annotationqc.agreement.objects.counting import ALL, FIRST, SECOND
from annotationqc.agreement.objects.figures import ObjectAgreement, ObjectAnalysis
from annotationqc.agreement.objects.tables import OBJECT_MEANINGS, class_name, object_tables
from annotationqc.agreement.settings import ANY_RATER
from annotationqc.report.estimates import estimate_text
from annotationqc.report.page import new_figure, shortened
from annotationqc.report.section import Section
from annotationqc.wording import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ROWS_SHOWN = 40
_MARKERS = "os^Dv"


def objects_section(analysis: ObjectAnalysis) -> Section:
    whole = [row for row in analysis.rows if row.label == analysis.labels[0]]
    by_class = analysis.pooled[1:]
    notes = []
    if unused := sum(case.unused_points for case in analysis.counted):
        notes.append(f"Not compared: {counted(unused, 'point')}. Add --within PIXELS for them.")
    return Section(
        object_tables(analysis),
        OBJECT_MEANINGS,
        _summary(analysis, whole),
        notes,
        _methods(analysis),
        "objects_section.html",
        {
            "pairs": whole[:_ROWS_SHOWN],
            "classes": by_class[:_ROWS_SHOWN],
            "more": max(len(whole), len(by_class)) > _ROWS_SHOWN,
            "has_areas": any(np.isfinite(row.panoptic_quality.value) for row in analysis.rows),
            "has_classes": len(analysis.labels) > 1,
            "units": analysis.units,
            "name": partial(class_name, analysis),
            "rater": lambda name: "Any rater" if name == ANY_RATER else name,
        },
        lambda: {"object_counts": _counts_figure(analysis)} if len(analysis.cases) > 1 else {},
        leads=True,
    )


def _summary(analysis: ObjectAnalysis, whole: list[ObjectAgreement]) -> list[str]:
    found_by = sum((case.found_by for case in analysis.cases), Counter[int]())
    if not (total := found_by.total()):
        return ["Nobody found an object."]
    lines = [f"Objects, between raters: {_figures(row)}" for row in analysis.pooled[:1]]
    apart = analysis.settings.not_voting
    lines += [
        f"Objects, {row.a} and {row.b}: {_figures(row)}"
        for row in whole
        if row.a in apart or row.b in apart
    ][:6]
    by_all = sum(case.found_by[len(case.raters)] for case in analysis.cases)
    return [
        *lines,
        f"Of {counted(total, 'object')} that anyone found, everyone found {by_all:,} "
        f"({by_all / total:.0%}), and {found_by[1]:,} ({found_by[1] / total:.0%}) had no match.",
    ]


def _figures(row: ObjectAgreement) -> str:
    named = {
        "F1": row.f1,
        "panoptic quality": row.panoptic_quality,
        "kappa of the classes": row.class_kappa,
    }
    parts = [
        f"{name} {estimate_text(estimate, 3)}"
        for name, estimate in named.items()
        if estimate and np.isfinite(estimate.value)
    ]
    return (", ".join(parts) or "none found") + (f" [{row.f1.reason}]." if row.f1.reason else ".")


def _methods(analysis: ObjectAnalysis) -> str:
    within = analysis.cohort.scheme.within
    points = f", and points if they lay within {within:g} pixels" if within else ""
    return (
        "Objects were matched one to one between each two raters, as many as possible: areas if "
        f"their intersection over union exceeded 0.5{points}. In label maps, an object was a "
        "numbered instance or a connected component of one class, with diagonal neighbours. F1 "
        "and panoptic quality were computed from the objects of all cases together."
    )


def _counts_figure(analysis: ObjectAnalysis) -> Figure:
    """Bland and Altman's plot, for any number of raters."""
    points: dict[str, list[tuple[float, float]]] = {rater: [] for rater in analysis.cohort.raters}
    for case in analysis.cases:
        counts = {
            rater: pair.by_label[ALL][place]
            for both, pair in case.pairs.items()
            for rater, place in zip(both, (FIRST, SECOND), strict=True)
        }
        mean = np.mean([counts[r] for r in counts if r in analysis.voters] or [*counts.values()])
        for rater, count in counts.items():
            points[rater].append((float(mean), float(count - mean)))
    figure = new_figure(6.5, 3.4)
    axes = figure.subplots()
    axes.axhline(0, color="0.6", linewidth=0.8)
    drawn = {
        rater: axes.scatter(
            np.array(own)[:, 0],
            np.array(own)[:, 1],
            s=24,
            alpha=0.7,
            marker=_MARKERS[n % len(_MARKERS)],
        )
        for n, (rater, own) in enumerate(points.items())
        if own
    }
    axes.set(xlabel="Objects in the case, the raters' mean", ylabel="A rater's count less the mean")
    names = [shortened(rater) for rater in drawn][:12]
    legend = figure.legend([*drawn.values()][:12], names, loc="outside right upper", frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure
