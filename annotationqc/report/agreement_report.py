"""The page that `annotationqc agree` writes, with its figures as files beside it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from annotationqc.agreement.checks.findings import KINDS
from annotationqc.agreement.gleason import RULE_NAMES, RULES
from annotationqc.agreement.measures.analysis import Analysis
from annotationqc.agreement.measures.peers import Peers
from annotationqc.agreement.measures.rater_map import RaterMap
from annotationqc.agreement.measures.standings import rankings, standing
from annotationqc.agreement.reading.cohort import Cohort
from annotationqc.agreement.settings import Measure
from annotationqc.ratings.journal import SCALE, Rating
from annotationqc.report.answers import Answer, is_reportable, percent, source_name
from annotationqc.report.estimates import estimate_text
from annotationqc.report.page import embedded, save_figure, write_page
from annotationqc.report.section import Section
from annotationqc.stats.intervals import MIN_PATIENTS
from annotationqc.stats.kappa import WEIGHTINGS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FIGURES = "figures"
_PICTURED_CASES = 4
_LISTED = 30
_COLUMNS = 10


@dataclass(frozen=True)
class Contents:
    analysis: Analysis
    peers: Peers
    answers: Sequence[Answer]
    cohort: Cohort | None
    """For the pictures of cases."""
    layout: RaterMap
    notes: Sequence[str]
    sections: Sequence[Section]
    ratings: Sequence[Rating]


@dataclass
class _Figures:
    folder: Path
    sources: dict[str, str] = field(default_factory=dict)
    captions: dict[str, str] = field(default_factory=dict)
    """By case, in the order of their numbers."""

    def add(self, name: str, figure: Figure, endings: Sequence[str] = (".png", ".svg")) -> None:
        self.sources[name] = embedded(figure)
        figure.set_layout_engine("none")  # It is laid out now, which takes as long as drawing.
        for ending in endings:
            save_figure(figure, self.folder / (name + ending))
        figure.clear()


def write_agreement_report(path: Path, contents: Contents) -> list[str]:
    """Returns a remark if the figures had to be left out."""
    analysis, peers = contents.analysis, contents.peers
    settings, headline = analysis.settings, analysis.settings.headline
    figures, missing = _Figures(path.with_name(FIGURES)), []
    try:
        _draw(figures, contents)
    except ImportError as error:
        if not str(error.name).startswith("matplotlib"):
            raise
        missing = ["The report's figures need matplotlib, which is not installed."]
    method = (analysis.methods or settings.methods)[0]
    classes = sorted(peers.dice, key=lambda label: (label == 0, peers.dice[label].value))
    classes = [label for label in classes if label or label in analysis.votes.label_names]
    worst = analysis.worst_first()[:_LISTED]
    raters = [] if settings.unmatched_raters or not analysis.voters[1:] else analysis.voters
    write_page(
        path,
        "agreement.html",
        contents.cohort.doubts if contents.cohort else (),
        analysis=analysis,
        settings=settings,
        headline=headline,
        peers=peers,
        answers=contents.answers,
        sections=contents.sections,
        notes=[*contents.notes, *missing],
        map_notes=contents.layout.notes,
        figures=figures.sources,
        captions=figures.captions,
        text=estimate_text,
        name=source_name,
        percent=percent,
        reportable=is_reportable,
        rule_names=RULE_NAMES,
        kinds=KINDS,
        scale=SCALE,
        enough=f"{MIN_PATIENTS} {analysis.units}",
        listed=_LISTED,
        columns=_COLUMNS,
        classes=classes,
        rater_dice={rater: peers.rater_dice(rater) for rater in raters if classes},
        rankings={(r.against, r.leave_one_out): r for r in rankings(analysis, headline)},
        alternatives=list(_alternatives(analysis)),
        standings=[standing(analysis, name, method, headline) for name in analysis.algorithms],
        consensuses=[_consensus(analysis, method) for method in analysis.methods],
        worst=worst,
        anchors={case.name: f"case-{number}" for number, case in enumerate(worst, start=1)},
        ratings=sorted(contents.ratings, key=lambda r: (r.rating or math.inf, r.case, r.item)),
    )
    return missing


def _alternatives(analysis: Analysis) -> Iterator[tuple[str, list[object]]]:
    """The mean kappa between raters under each Gleason rule: unweighted, linear, quadratic."""
    for rule in RULES if analysis.settings.gleason and analysis.rater_pairs() else ():
        measures = (Measure("group", rule, weighting) for weighting in WEIGHTINGS)
        yield rule, [analysis.mean_kappa(analysis.rater_pairs(), m) for m in measures]


def _consensus(analysis: Analysis, method: str) -> dict[str, object]:
    cases = [case for case in analysis.cases.values() if method in case.consensuses]
    tied = None
    if analysis.has_pixels:
        pixels = sum(case.pixels.counts.sum() for case in cases)
        tied = sum(case.pixels.counts @ case.consensus(method).tied for case in cases) / pixels
    gleason = analysis.settings.gleason
    unshared = [case for case in cases if gleason and case.no_rater_gave(method)]
    return {"method": method, "cases": len(cases), "tied": tied, "unshared": unshared}


def _draw(figures: _Figures, contents: Contents) -> None:
    from annotationqc.report.agreement_figures import confusion_figure, rater_map_figure
    from annotationqc.report.case_figure import case_figure

    analysis, cohort = contents.analysis, contents.cohort
    for number, case in enumerate(analysis.worst_first()[:_PICTURED_CASES], start=1):
        if cohort and case.disagreement and case.disagreement.total > 0:
            figure, figures.captions[case.name] = case_figure(analysis, cohort, case)
            figures.add(f"case-{number}", figure, (".png",))
    if len(contents.peers.dice) > 2:
        figures.add("confusions", confusion_figure(analysis, contents.peers))
    if contents.layout.points:
        figures.add("rater-map", rater_map_figure(contents.layout.points))
    for section in contents.sections:
        for name, figure in section.figures().items():
            figures.add(name, figure)
