"""The rows of the result files that hold figures for each case."""

from collections.abc import Sequence
from itertools import combinations, product

import numpy as np
from numpy.typing import NDArray

from annotationqc.agreement.consensus.fused_case import CaseResult
from annotationqc.agreement.gleason import RULES
from annotationqc.agreement.measures.analysis import Analysis, Pair
from annotationqc.agreement.measures.pair_sums import COST, kappa_from_sums, margins
from annotationqc.agreement.settings import PIXELS, consensus_parts
from annotationqc.agreement.tables.writing import Row, Rows
from annotationqc.stats.kappa import ONE_CATEGORY


def pairs_in(case: CaseResult) -> list[Pair]:
    """Every two sources, and each rater with the consensuses that leave them out."""
    left_out = {name: name.partition("_without_")[2] for name in case.consensuses}
    whole = (name for name in left_out if not left_out[name])
    sources = [*case.voters, *whole, *case.drawn[len(case.voters) :]]
    return [
        *combinations(sources, 2),
        *((rater, name) for name, rater in left_out.items() if rater),
    ]


def case_rows(analysis: Analysis) -> Rows:
    has_scale = any(case.votes.pixel_area for case in analysis.cases.values())
    for case in analysis.worst_first():
        row: Row = {"case": case.name, "patient": case.patient, "raters": len(case.voters)}
        if analysis.has_pixels:
            found = case.disagreement
            shares = (found.total, found.extent, found.label) if found else (None,) * 3
            row |= dict(zip(("disagreement", "extent", "class"), shares, strict=True))
        if has_scale:
            area = case.table and case.votes.pixel_area
            row["compared_mm2"] = area and area * int(case.pixels.counts.sum())
        if analysis.settings.gleason:
            row["group_disagreement"] = case.group_disagreement()
        row["reason"] = "fewer than two raters" if len(case.voters) < 2 else ""
        yield row | {"notes": " ".join(case.votes.notes)}


def case_pair_rows(analysis: Analysis) -> Rows:
    sums, names = analysis.sums, list(analysis.cases)
    columns = [f"dice_{label}" for label in analysis.labels]
    pairs = dict.fromkeys(pair for case in analysis.cases.values() for pair in pairs_in(case))
    for a, b in pairs:
        parts, overlaps = sums.kappa_sums(a, b, PIXELS), sums.dice_sums(a, b)
        with np.errstate(invalid="ignore"):
            kappas = kappa_from_sums(parts, sums.costs(PIXELS))
            agreement = 1 - parts[:, COST] / margins(parts)[0].sum(axis=1)
            dice = overlaps[..., 0] / overlaps[..., 1]
        for number in np.flatnonzero(np.isfinite(agreement)):
            reasons = [f"kappa {ONE_CATEGORY}"] * int(np.isnan(kappas[number]))
            reasons += ["no Dice for a label that neither used"] * int(np.isnan(dice[number]).any())
            yield {
                "case": names[number],
                "a": a,
                "b": b,
                "kappa": kappas[number],
                "agreement": agreement[number],
                **dict(zip(columns, dice[number].tolist(), strict=True)),
                "reason": "; ".join(reasons),
            }


def score_rows(analysis: Analysis) -> Rows:
    for case, rule in product(analysis.cases.values(), RULES):
        for source in case.sources:
            score = min(case.scores(source, rule), key=lambda score: (score.group, score.score))
            fused = consensus_parts(source)
            yield {
                "case": case.name,
                "source": source,
                "rule": rule,
                "primary": score.primary,
                "secondary": score.secondary,
                "score": score.score,
                "group": score.group,
                "higher_pattern": score.higher_pattern or None,
                "no_rater_gave": case.no_rater_gave(source, rule) if fused else None,
                "undecided": len(case.scores(source, rule)) > 1 if fused else None,
            }


def consensus_rows(analysis: Analysis) -> Rows:
    for case in analysis.cases.values():
        for source in case.consensuses:
            consensus, counts = case.consensus(source), case.pixels.counts
            iterated = source.startswith("staple")
            yield {
                "case": case.name,
                "source": source,
                "raters": case.voter_count(source),
                "pixels": counts.sum(),
                "tied_pixels": counts[consensus.tied].sum(),
                "unvoted_pixels": case.unvoted_pixels(source),
                "iterations": consensus.iterations if iterated else None,
                "converged": consensus.converged if iterated else None,
            }


def staple_rows(analysis: Analysis) -> Rows:
    for case in analysis.cases.values():
        if "staple" in case.consensuses:
            yield {"case": case.name} | staple_columns(case.confusions(), case.voters)


def staple_columns(found: NDArray[np.void], raters: Sequence[str]) -> Row:
    return {
        "rater": np.array(raters, object)[found["rater"]],
        "true_label": found["true"],
        "given_label": found["given"],
        "probability": found["probability"],
    }


def exclusion_rows(analysis: Analysis) -> Rows:
    for case in analysis.cases.values():
        for rater, reason in case.excluded.items():
            yield {"case": case.name, "rater": rater, "reason": reason}
