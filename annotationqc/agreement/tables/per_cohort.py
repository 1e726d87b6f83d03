"""The rows of the result files that hold figures over the whole cohort."""

from dataclasses import asdict
from functools import cache
from itertools import product

import numpy as np

from annotationqc.agreement.measures.analysis import Analysis, Pair
from annotationqc.agreement.measures.standings import Standing, rankings, standing
from annotationqc.agreement.settings import Measure
from annotationqc.agreement.tables.writing import Row, Rows
from annotationqc.stats.intervals import Estimate, Estimates


def estimate_cells(estimate: Estimate | Estimates, name: str = "kappa", prefix: str = "") -> Row:
    return {
        f"{prefix}n": estimate.n,
        f"{prefix}{name}": estimate.value,
        f"{prefix}low": estimate.low,
        f"{prefix}high": estimate.high,
        f"{prefix}reason": estimate.reason,
    }


def pair_rows(analysis: Analysis) -> Rows:
    pairs = analysis.pairs()
    first, second = map(list, zip(*pairs, strict=True))
    agreement = cache(lambda m: np.array([analysis.raw_agreement(*pair, m) for pair in pairs]))
    for measure in analysis.measures:
        yield {
            **asdict(measure),
            "a": first,
            "b": second,
            **estimate_cells(Estimates.of(analysis.kappas(pairs, measure))),
            "agreement": agreement(Measure(measure.level, measure.rule)),
        }


def summary_rows(analysis: Analysis) -> Rows:
    for measure in analysis.measures:
        for statistic, estimate in (
            ("fleiss_kappa", analysis.fleiss(measure)),
            ("mean_kappa", analysis.mean_kappa(analysis.rater_pairs(), measure)),
        ):
            cells = estimate_cells(estimate, "value")
            yield {"statistic": statistic, **asdict(measure), **cells}


def sensitivity_rows(analysis: Analysis) -> Rows:
    for measure in analysis.measures:
        for ranking in rankings(analysis, measure):
            choice = asdict(measure)
            choice |= {"against": ranking.against, "leave_one_out": ranking.leave_one_out}
            for rater, kappa in ranking.kappas.items():
                yield {**choice, "rater": rater, "rank": ranking.rank(rater)} | estimate_cells(
                    kappa
                )
            yield {**choice, "rater": "", "rank": None} | estimate_cells(ranking.mean)


def weight_rows(analysis: Analysis) -> Rows:
    for left_out in ("", *analysis.voters):
        for rater, weight in analysis.weights(left_out).items():
            yield {"left_out": left_out, "rater": rater, "weight": weight}


def _shared_pairs(analysis: Analysis) -> list[Pair]:
    return [pair for pair in analysis.pairs() if analysis.sums.share_a_case(*pair)]


def dice_rows(analysis: Analysis) -> Rows:
    labels = np.array(analysis.labels)
    # For each label, two figures of two sums each, and as many again without each patient.
    for pairs in analysis.batches(_shared_pairs(analysis), 8 * len(labels)):
        pooled, mean = analysis.dice_of_labels(pairs)
        cells = estimate_cells(pooled, "dice") | estimate_cells(mean, "dice", "mean_")
        del cells["mean_n"]
        a, b = np.array(pairs, object).repeat(len(labels), axis=0).T
        yield {"a": a, "b": b, "label": np.tile(labels, len(pairs))} | cells


def confusion_rows(analysis: Analysis) -> Rows:
    labels = np.array(analysis.labels)
    for a, b in _shared_pairs(analysis):
        confusion = analysis.sums.confusion(a, b)
        cells = np.flatnonzero(confusion > 0)
        i, j = np.divmod(cells, len(labels))
        pixels = np.ceil(confusion.take(cells)).astype(np.int64)
        yield {"a": a, "b": b, "label_a": labels[i], "label_b": labels[j], "pixels": pixels}


def standings(analysis: Analysis) -> list[Standing]:
    methods = analysis.methods or analysis.settings.methods[:1]
    choices = product(analysis.algorithms, methods, analysis.measures)
    return [standing(analysis, *choice) for choice in choices]


def _standing_cells(found: Standing) -> Row:
    return {"algorithm": found.algorithm, "method": found.method} | asdict(found.measure)


def algorithm_rows(all_standings: list[Standing]) -> Rows:
    for found in all_standings:
        raters = [match.rater_kappa.value for match in found.decisive]
        yield {
            **_standing_cells(found),
            **estimate_cells(found.kappa),
            "lowest_rater_kappa": min(raters, default=None),
            "highest_rater_kappa": max(raters, default=None),
            "position": found.position,
            "clear": found.clear,
            "nearest": found.nearest,
            **estimate_cells(found.nearest_kappa, prefix="nearest_"),
        }


def match_rows(all_standings: list[Standing]) -> Rows:
    for found in all_standings:
        for match in found.matches:
            yield {
                **_standing_cells(found),
                "rater": match.rater,
                **estimate_cells(match.difference, "difference"),
                **estimate_cells(match.algorithm_kappa, prefix="algorithm_"),
                **estimate_cells(match.rater_kappa, prefix="rater_"),
            }
