"""A reader study's page."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from statistics import median
from typing import Any

from annotationqc.report.estimates import estimate_text as text
from annotationqc.report.page import embedded, save_figure, write_page
from annotationqc.report.reliability_report import (
    agreement_tables,
    percent_text,
    points_text,
    reasons,
)
from annotationqc.report.study_figures import groups_figure, lowest_figure
from annotationqc.report.study_items import Verdict, verdicts_of
from annotationqc.stats.intervals import Estimate
from annotationqc.study.analysis import Analysis
from annotationqc.study.groups import GROUPS, GroupSummary, patients_of
from annotationqc.study.key import Key
from annotationqc.study.material import Material
from annotationqc.study.returns import Returns
from annotationqc.study.sources import Difference, sources_of

MAX_LISTED = 200
PAGE_FILES = {
    "report.html": "Start here: the results, a paragraph of methods, and the detail.",
    "ratings.png": "The ratings by group or source, for print.",
    "lowest.png": "The lowest-rated items on their images, for print.",
}
_PLOTTED = ("likely", "unsure", "control", "unscored")
_MOST_SENTENCES = 4


def write_study_report(
    folder: Path, returns: Returns, analysis: Analysis, material: Material | None
) -> None:
    """`report.html`, and its figures as files."""
    key, verdicts = returns.key, verdicts_of(returns, analysis)
    plotted = [
        group
        for group in analysis.first.groups
        if group.items and (not group.structure if key.maps else group.group in _PLOTTED)
    ]
    short = [each for each in verdicts if each.falls_short(key.settings.acceptable_from)]
    short.sort(key=lambda each: each.mean)
    names = [_name(key, group) for group in plotted]
    figures = {
        "ratings": groups_figure(plotted, names, key.wording) if plotted else None,
        "lowest": lowest_figure(short, material) if material else None,
    }
    for name, figure in figures.items():
        if figure:
            save_figure(figure, folder / f"{name}.png")
    write_page(
        folder / "report.html",
        "study.html",
        key=key,
        thing="item" if key.maps else "landmark",
        warnings=returns.warnings,
        name=lambda group: _name(key, group),
        text=text,
        percent=percent_text,
        points=points_text,
        reasons=reasons,
        analysis=analysis,
        plotted=plotted,
        differences=_differences_in_words(analysis.first.differences),
        figures={name: embedded(figure) for name, figure in figures.items() if figure},
        between=agreement_tables(analysis.between, "grades"),
        within=agreement_tables(analysis.within, "grades"),
        limit=MAX_LISTED,
        short=short,
        disputed=sorted((v for v in verdicts if v.spread), key=lambda each: -each.spread),
        remarked=[v for v in verdicts if any(each.comment for each in v.said.values())],
        rated=sum(bool(each.given) for each in verdicts),
        compared=sum(len(each.given) > 1 for each in verdicts),
        bases=Counter(each.final.basis for each in verdicts),
        raters=[_rater(returns, rater) for rater in key.orders],
        corrections=_corrections(verdicts),
        **_design(returns),
    )


def _name(key: Key, group: GroupSummary) -> str:
    if key.landmarks:
        return GROUPS[group.group]
    return f"{group.group}: {group.structure}" if group.structure else group.group


def _differences_in_words(differences: Sequence[Difference]) -> list[str]:
    """Only what the intervals support."""
    overall = [each for each in differences if not each.structure]
    judged = [each for each in overall if not each.rating.reason]
    if not judged:
        return ["No paired difference between sources has an interval."] if overall else []
    clear = [each for each in judged if each.rating.low > 0 or each.rating.high < 0]
    clear.sort(key=lambda each: -abs(each.rating.value))
    sentences = []
    for each in clear[:_MOST_SENTENCES]:
        found, higher, lower = each.rating, each.a, each.b
        if found.value < 0:
            found, higher, lower = Estimate(-found.value, -found.high, -found.low), lower, higher
        sentences.append(f"{higher} was rated above {lower} by {text(found)}.")
    if len(overall) > 1 and clear:
        sentences.append(f"In all, {len(clear)} of {len(overall)} pairs of sources differ.")
    if rest := [each.rating for each in judged if each not in clear]:
        reach = max(max(-found.low, found.high) for found in rest)
        sentences.append(
            f"{'The others' if clear else 'The sources'} are not shown to differ, though the "
            f"intervals allow a difference of up to {reach:.2f} in the mean rating."
        )
    return sentences


def _rater(returns: Returns, rater: str) -> dict[str, object]:
    answers = [answer.rating for answer in returns.answers if answer.rating.rater == rater]
    given = [each.rating for each in answers if each.rating is not None and not each.repeat_of]
    seconds = [each.seconds for each in answers if each.seconds is not None]
    return {
        "name": rater,
        "answered": len(answers),
        "total": len(returns.key.orders[rater]) - len(returns.key.practice),
        "cannot_assess": sum(each.rating is None for each in answers),
        "corrected": sum(each.corrected is not None for each in answers),
        "mean": sum(given) / len(given) if given else None,
        "seconds": median(seconds) if seconds else None,
    }


def _corrections(verdicts: Sequence[Verdict]) -> dict[str, list[float]]:
    """By unit: the least, the median and the most that landmarks were moved, and how many were."""
    found: dict[str, list[float]] = {}
    for each in verdicts:
        if each.correction is not None:
            found.setdefault(vars(each.item)["unit"], []).append(each.correction)
    return {
        unit: [min(moves), median(moves), max(moves), len(moves)] for unit, moves in found.items()
    }


def _design(returns: Returns) -> dict[str, Any]:
    """What the paragraph of methods needs."""
    key = returns.key
    controls = [landmark for landmark in key.landmarks if landmark.group == "control"]
    roles = {each.source: each.role for each in key.maps}
    days = sorted(answer.rating.time[:10] for answer in returns.answers)
    return {
        "sizes": Counter(landmark.group for landmark in key.landmarks),
        "controls_beside": sum(landmark.case_flagged for landmark in controls),
        "chances": sorted(landmark.probability for landmark in controls),
        "overridden": sum(landmark.overridden for landmark in key.landmarks),
        "roles": {source: roles[source] for source in sources_of(key.maps)},
        "structures": list(dict.fromkeys(each.structure for each in key.maps if each.structure)),
        "patients": len(set(patients_of(key.items))),
        "patients_known": all(item.patient for item in key.items),
        "repeats": sum(showing.repeat for showing in next(iter(key.orders.values()))),
        "days": list(dict.fromkeys(days[:1] + days[-1:])),
        "pause": _pause(returns),
    }


def _pause(returns: Returns) -> str:
    """The median time from a first showing to its repeat."""
    times = {
        (each.rating.rater, each.showing.item, each.showing.repeat): each.rating.time
        for each in returns.answers
    }
    gaps = [
        abs(datetime.fromisoformat(time) - datetime.fromisoformat(first)).total_seconds()
        for (rater, item, repeat), time in times.items()
        if repeat and (first := times.get((rater, item, False)))
    ]
    if not gaps:
        return ""
    for unit, seconds in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if median(gaps) >= 2 * seconds:
            return f"{median(gaps) / seconds:.0f} {unit}"
    return "less than 2 minutes"
