"""Agreement on objects over a cohort, with intervals over patients or slides."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from annotationqc.agreement.objects.counting import (
    ALL,
    FIRST,
    MATCHED,
    POINTS,
    SECOND,
    CaseCounts,
    count_case,
)
from annotationqc.agreement.reading.cohort import Cohort
from annotationqc.agreement.settings import ANY_RATER, Settings
from annotationqc.errors import InputError
from annotationqc.progress import Progress
from annotationqc.stats.intervals import (
    KAPPA_LIMITS,
    Estimate,
    Estimates,
    Floats,
    estimates,
    ratio,
    sum_by_patient,
)
from annotationqc.stats.kappa import ONE_CATEGORY, chance_corrected
from annotationqc.workers import for_each_case

_NO_AREA = Estimate(np.nan, reason="undefined: points have no area")
_NO_ORDER = Estimate(np.nan, reason="undefined: the raters are pooled")
_SAME_COUNTS = "undefined: the counts do not vary between cases"


@dataclass(frozen=True)
class ObjectAgreement:
    """Of two raters, or of pooled pairs of them, on one class or on `ALL` objects."""

    a: str
    b: str
    label: int
    cases: int
    matched: int
    only_a: int
    only_b: int
    f1: Estimate
    mean_iou: Estimate
    panoptic_quality: Estimate
    class_kappa: Estimate | None
    """Of the matched objects' classes, in the row of all objects."""
    count_difference: Estimate
    """`a` less `b`, on average in a case."""
    count_icc: Estimate


class ObjectAnalysis:
    def __init__(self, cohort: Cohort, settings: Settings, cases: Sequence[CaseCounts]) -> None:
        self.cohort, self.settings, self.counted = cohort, settings, cases
        self.cases = [case for case in cases if case.pairs]
        used = {n for case in self.cases for pair in case.pairs.values() for n in pair.by_label}
        classes = sorted(used - {ALL})
        self.labels = [ALL, *classes] if len(classes) != 1 else classes
        """With one class, its row is that of all objects."""
        self.units = "patients" if any(case.patient for case in self.cases) else "cases"
        self.voters = [name for name in cohort.raters if name not in settings.not_voting]
        self.pooled = self._compare(ANY_RATER, ANY_RATER)
        """Of all pairs of raters who vote."""
        apart = [name for name in cohort.raters if name in settings.not_voting]
        names = [ANY_RATER, *apart] if settings.unmatched_raters else cohort.raters
        self.rows = self.pooled * settings.unmatched_raters + [
            row for pair in combinations(names, 2) for row in self._compare(*pair)
        ]

    def _compare(self, a: str, b: str) -> list[ObjectAgreement]:
        first, second = (self.voters if name == ANY_RATER else [name] for name in (a, b))
        places = {label: place for place, label in enumerate(self.labels)}
        sums, classes, patients, cases = [], [], [], set()
        for case in self.cases:
            for (one, other), counts in case.pairs.items():
                forwards = one in first and other in second
                if not (forwards or (other in first and one in second)):
                    continue
                own, kinds = np.zeros((len(places), 5)), np.zeros((3, len(places)))
                for label in places.keys() & counts.by_label:
                    own[places[label]] = counts.by_label[label]
                for (x, y), count in counts.classes.items():
                    kinds[(0, 1), (places[x], places[y])] += count
                    kinds[2, places[x]] += count * (x == y)
                if a == b:
                    kinds[:2] = kinds[:2].mean(axis=0)
                elif not forwards:
                    own[:, :2], kinds[:2] = own[:, 1::-1].copy(), kinds[1::-1].copy()
                sums.append(own)
                classes.append(kinds)
                patients.append((case.patient, "" if case.patient else case.name))
                cases.add(case.name)
        if not sums:
            return []

        def estimate(
            parts: Sequence[Floats],
            statistic: Callable[[Floats], Floats],
            undefined: str,
            limits: tuple[float, float] = (0, 1),
        ) -> Estimates:
            summed = sum_by_patient(np.stack(parts, axis=-1), patients)
            return estimates(
                summed, statistic, limits=limits, units=self.units, undefined=undefined
            )

        x, y, matched, iou, _ = np.moveaxis(np.array(sums), -1, 0)
        one = np.ones_like(x)
        columns = zip(
            estimate([2 * matched, x + y], ratio, ""),
            estimate([iou, matched], ratio, ""),
            estimate([2 * iou, x + y], ratio, ""),
            estimate([x - y, one], ratio, "", (-np.inf, np.inf)),
            estimate([one, x, y, x * x, y * y, x * y], _icc, _SAME_COUNTS, KAPPA_LIMITS),
            strict=True,
        )
        margins = list(np.array(classes)[:, None].transpose(2, 0, 1, 3))
        [kappa] = estimate(margins, _kappa, ONE_CATEGORY, KAPPA_LIMITS)
        rows = []
        for label, total, (f1, mean_iou, quality, difference, icc) in zip(
            self.labels, np.sum(sums, axis=0), columns, strict=True
        ):
            found = [int(total[place]) for place in (MATCHED, FIRST, SECOND)]
            tally = found[0], found[1] - found[0], found[2] - found[0]
            own_kappa = kappa if label == ALL else None
            row = ObjectAgreement(
                a, b, label, len(cases), *tally, f1, mean_iou, quality, own_kappa, difference, icc
            )
            if total[POINTS]:
                row = replace(row, mean_iou=_NO_AREA, panoptic_quality=_NO_AREA)
            if ANY_RATER in (a, b):
                row = replace(row, count_icc=_NO_ORDER)
            rows.append(replace(row, count_difference=_NO_ORDER) if a == b else row)
        return rows


def as_objects(cohort: Cohort) -> Cohort:
    """Whoever asks for objects has answered the doubt whether a mask's values number them."""
    if not cohort.scheme.foreground:
        return cohort
    answer = {"values": "foreground"}
    doubts = (each for each in cohort.doubts if answer not in [c.options for c in each.choices])
    return replace(cohort, doubts=tuple(doubts))


def compare_objects(
    cohort: Cohort,
    settings: Settings,
    left_out: Collection[tuple[str, str]],
    executor: Executor | None,
    progress: Progress,
) -> ObjectAnalysis:
    """`left_out` are the (case, rater) of maps that do not count."""
    jobs = {
        case.name: (
            case,
            cohort.scheme,
            settings.new_values,
            {rater for rater in case.files if (case.name, rater) in left_out},
        )
        for case in cohort.cases
    }
    analysis = ObjectAnalysis(cohort, settings, for_each_case(count_case, jobs, executor, progress))
    if not analysis.cases:
        if any(case.unused_points for case in analysis.counted):
            raise InputError("Say how far apart two raters' points may lie: add --within PIXELS.")
        cause = "".join([f" {f.message}" for c in analysis.counted for f in c.findings][:1])
        raise InputError(f"No case has two raters' objects that can be compared.{cause}")
    return analysis


def _icc(totals: Floats) -> Floats:
    """ICC(2,1) of two raters, from the count and the sums of x, y and their products."""
    n, x, y, xx, yy, xy = np.moveaxis(totals, -1, 0)
    spread = (xx - x * x / n + yy - y * y / n) / (n - 1)
    shared = 2 * (xy - x * y / n) / (n - 1)
    return shared / (spread + np.square((x - y) / n) - (spread - shared) / n)


def _kappa(totals: Floats) -> Floats:
    """From each class's objects by the first rater, by the second, and by both."""
    first, second, both = np.moveaxis(totals, -1, 0)
    count = first.sum(axis=-1)
    expected = (first * second).sum(axis=-1) / count**2
    return chance_corrected(1 - both.sum(axis=-1) / count, 1 - expected)
