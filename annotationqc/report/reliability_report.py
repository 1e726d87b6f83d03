"""The page of `annotationqc reliability`, and the agreement tables that a study's page shares."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from annotationqc.ratings.reading.names import names_a_patient
from annotationqc.ratings.reading.rating_table import RatingTable
from annotationqc.report.estimates import estimate_text
from annotationqc.report.page import embedded, save_figure, write_page
from annotationqc.report.reliability_figure import ratings_figure
from annotationqc.stats.intervals import Estimate, Floats
from annotationqc.stats.reliability import Kind, Statistic, primary

FIGURE = "ratings.png"
_MOST_CATEGORIES = 7
_MOST_PAIRS = 28
_MOST_ITEMS = 15
_WHY = {
    "categories": "It counts every disagreement alike, and allows for agreement by chance.",
    "grades": "It counts a near miss on an ordered scale as partial agreement, and allows for "
    "agreement by chance.",
    "measurements": "It suits measurements, and counts a rater's constant offset as disagreement.",
}
_NAMES = {
    "raw_agreement": "Raw agreement",
    "cohen_kappa": "Cohen's kappa",
    "fleiss_kappa": "Fleiss' kappa",
    "gwet_ac": "Gwet's AC2",
    "krippendorff_alpha": "Krippendorff's alpha",
    "icc_1_1": "ICC(1,1): one-way, one rater",
    "icc_2_1": "ICC(2,1): absolute agreement, one rater",
    "icc_3_1": "ICC(3,1): consistency, one rater",
    "icc_1_k": "ICC(1,k): one-way, mean of raters",
    "icc_2_k": "ICC(2,k): absolute agreement, mean of raters",
    "icc_3_k": "ICC(3,k): consistency, mean of raters",
}
_UNWEIGHTED = {"gwet_ac": "Gwet's AC1", "krippendorff_alpha": "Krippendorff's alpha, nominal"}


def title(found: Statistic) -> str:
    if found.weighting == "none":
        return _UNWEIGHTED.get(found.statistic, _NAMES[found.statistic])
    return f"{_NAMES[found.statistic]}, {found.weighting}"


def kind_of(table: RatingTable) -> Kind:
    """Numbers may be codes for diagnoses, so only a declared scale is taken for grades."""
    values = list((table.scale or {}).values())
    if table.declared:
        return "grades" if len(values) > 2 else "categories"
    fine = len(values) > _MOST_CATEGORIES or any(value % 0.5 for value in values)
    return "measurements" if not values or (table.ordered and fine) else "categories"


def agreement_tables(statistics: Sequence[Statistic], kind: Kind) -> dict[str, object]:
    """What the macros of `agreement_tables.html` take."""
    pairs: dict[tuple[str, str], list[Statistic]] = {}
    for found in statistics:
        pairs.setdefault((found.a, found.b), []).append(found)
    overall = pairs.pop(("", ""), [])
    main = primary(statistics, kind) if overall else None
    raw = next((found for found in overall if found.statistic == "raw_agreement"), None)
    weighting = "quadratic" if kind == "grades" else "none"
    rows = [
        [row[0], next(found for found in row[1:] if found.weighting == weighting)]
        for row in pairs.values()
        if row[0].estimate.n
    ]
    if len(rows) > _MOST_PAIRS:
        rows.sort(key=lambda row: np.nan_to_num(row[1].estimate.value, nan=2))
    return {
        "primary": main,
        "why": _WHY[kind],
        "raw": None if kind == "measurements" else raw,
        "others": [found for found in overall if found is not main],
        "pairs": rows[:_MOST_PAIRS],
        "unlisted": max(len(rows) - _MOST_PAIRS, 0),
        "title": title,
        "text": estimate_text,
        "percent": percent_text,
        "reasons": reasons,
    }


def percent_text(estimate: Estimate) -> str:
    """Such as "61% (48 to 74)"."""
    return re.sub(r"^[\d.]+", r"\g<0>%", points_text(estimate))


def points_text(found: Estimate) -> str:
    """A share, or a difference of two, in percentage points."""
    return estimate_text(Estimate(100 * found.value, 100 * found.low, 100 * found.high), 0)


def reasons(estimates: Iterable[Estimate | None]) -> str:
    """Why values or intervals are missing, each reason once."""
    found = dict.fromkeys(re.sub(r" \(\d+\)$", "", e.reason) for e in estimates if e and e.reason)
    return " ".join(f"{reason[0].upper()}{reason[1:]}." for reason in found)


def write_reliability_report(
    folder: Path, name: str, table: RatingTable, statistics: Sequence[Statistic], kind: Kind
) -> None:
    """`report.html`, and its figure as a file."""
    shown = {} if kind == "measurements" else table.scale or {}
    use = {
        rater: [int((column == value).sum()) for value in shown.values()]
        + [int(np.isnan(column).sum())]
        for rater, column in zip(table.raters, table.ratings.T, strict=True)
    }
    figure = None if table.anonymous else ratings_figure(table, kind)
    if figure:
        save_figure(figure, folder / FIGURE)
    disputed, disputed_count = _disputed(table, kind)
    write_page(
        folder / "report.html",
        "reliability.html",
        table.doubts,
        name=name,
        table=table,
        kind=kind,
        categories=list(shown),
        use=use,
        missing=0 if table.anonymous else int(np.isnan(table.ratings).sum()),
        agreement=agreement_tables(statistics, kind),
        figure=embedded(figure) if figure else "",
        confused=_most_confused(table) if len(shown) > 2 else None,
        disputed=disputed,
        disputed_count=disputed_count,
        resampled=resampled(table),
    )


def resampled(table: RatingTable) -> str:
    """What the intervals leave out, one at a time."""
    if not table.patients:
        return "item"
    return "patient" if names_a_patient(table.patient_column) else f"'{table.patient_column}'"


def _votes(table: RatingTable) -> Floats:
    values = (table.scale or {}).values()
    return np.column_stack([(table.ratings == value).sum(axis=1) for value in values]).astype(float)


def _most_confused(table: RatingTable) -> tuple[str, str, float] | None:
    """Two categories, and their share of all pairs of ratings that differ."""
    votes, names = _votes(table), list(table.scale or ())
    pairs = np.triu(votes.T @ votes, 1)
    first, second = np.unravel_index(pairs.argmax(), pairs.shape)
    return (names[first], names[second], pairs.max() / pairs.sum()) if pairs.any() else None


def _disputed(table: RatingTable, kind: Kind) -> tuple[list[tuple[str, list[str]]], int]:
    """The items on which the ratings differ most, and on how many they differ at all."""
    ratings = table.ratings
    spread = np.nan_to_num(np.fmax.reduce(ratings, axis=1) - np.fmin.reduce(ratings, axis=1))
    if kind == "categories":
        votes = _votes(table)
        spread = votes.sum(axis=1) - votes.max(axis=1)
    words = {value: word for word, value in (table.scale or {}).items()}
    worst = [row for row in np.argsort(-spread, kind="stable")[:_MOST_ITEMS] if spread[row]]
    rows = [
        (table.items[row], [words.get(v, "" if v != v else f"{v:g}") for v in ratings[row]])
        for row in worst
        if table.items
    ]
    return rows, int((spread > 0).sum())
