"""What a user asks of a cohort, answered in sentences that say only what the intervals support."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from annotationqc.agreement.consensus.fused_case import CaseResult
from annotationqc.agreement.gleason import RULE_NAMES
from annotationqc.agreement.measures.analysis import Analysis
from annotationqc.agreement.measures.peers import Peers, times
from annotationqc.agreement.measures.standings import standing
from annotationqc.agreement.settings import ANY_RATER, METHOD_NAMES, Measure, consensus_parts
from annotationqc.report.estimates import estimate_text
from annotationqc.stats.intervals import MIN_PATIENTS, Estimate
from annotationqc.wording import counted

_NAMED = 3
_POSITIONS = {
    "below": "below every rater",
    "within": "better than some raters and worse than others",
    "above": "above every rater",
}


@dataclass(frozen=True)
class Link:
    """Words that lead somewhere. One of the other fields says where.

    Attributes:
        text: The words.
        case: To this case.
        labels: To the cases that differ on this class, or in which these two are confused.
        source: To the cases on which this rater or algorithm differs from the others.
        pair: To the cases on which these two sources differ.
    """

    text: str
    case: str = ""
    labels: tuple[int, ...] = ()
    source: str = ""
    pair: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.text


Parts = Iterator[str | Link]


@dataclass(frozen=True)
class Answer:
    question: str
    parts: tuple[str | Link, ...]

    @property
    def text(self) -> str:
        return "".join(map(str, self.parts))


def answers(
    analysis: Analysis,
    name: Callable[[str], str] | None = None,
    label_name: Callable[[int], str] | None = None,
    peers: Peers | None = None,
) -> list[Answer]:
    """Those that apply to this cohort. The two functions say what to call sources and labels."""
    writer = _Writer(
        analysis,
        peers or Peers(analysis),
        name or source_name,
        label_name or analysis.label_name,
    )
    asked = {
        "How well do the raters agree?": writer.overall(),
        "On what do they differ?": writer.classes(),
        "Who stands apart?": writer.raters(),
        "Which cases to look at?": writer.cases(),
        "How near are they to the reference?": writer.reference(),
        "Where do the algorithms stand?": writer.algorithms(),
    }
    found = (Answer(question, tuple(parts)) for question, parts in asked.items())
    return [answer for answer in found if answer.parts]


def source_name(source: str) -> str:
    if parts := consensus_parts(source):
        left_out = "the rater" if parts[1] == ANY_RATER else parts[1]
        return METHOD_NAMES[parts[0]] + (left_out and f" without {left_out}")
    return "All raters" if source == ANY_RATER else source


def is_reportable(kappa: Estimate, measure: Measure) -> bool:
    """One case is one item to a kappa on scores, which is then 0 or undefined whatever they are."""
    return not math.isnan(kappa.value) and (kappa.n > 1 or measure.level == "pixel")


def percent(share: float) -> str:
    """Never 0% for something that is there, nor 100% for less than all."""
    if 0 < share < 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= share < 1 - 1e-12 else f"{share:.0%}"


def _figure(estimate: Estimate) -> str:
    return estimate_text(estimate).replace("(", "(95% interval ")


def _joined(items: Iterable[Sequence[str | Link]], *further: str) -> Parts:
    """The first few, and a count of the rest under the name, and plural, in `further`."""
    listed = list(items)
    if more := len(listed[_NAMED:]):
        listed[_NAMED:] = [[counted(more, *further)]]
    for place, item in enumerate(listed):
        if place:
            yield " and " if place == len(listed) - 1 else ", "
        yield from item


class _Writer:
    def __init__(
        self,
        analysis: Analysis,
        peers: Peers,
        name: Callable[[str], str],
        label_name: Callable[[int], str],
    ) -> None:
        self._analysis, self._peers, self._name, self._label_name = (
            analysis,
            peers,
            name,
            label_name,
        )
        self._settings, self._measure = analysis.settings, analysis.settings.headline
        self._compared = [case for case in analysis.cases.values() if len(case.voters) > 1]
        self._enough = f"{MIN_PATIENTS} {analysis.units}"

    def _source(self, source: str) -> Link:
        return Link(self._name(source), source=source)

    def _label(self, label: int) -> Link:
        return Link(self._label_name(label), labels=(label,))

    def overall(self) -> Parts:
        analysis = self._analysis
        if not self._compared:
            yield "No case has two raters who vote, so they cannot be compared with each other."
            return
        kappa = analysis.mean_kappa(analysis.rater_pairs(), self._measure)
        yield from self._on_groups(kappa) if self._settings.gleason else self._on_structures(kappa)
        if analysis.count_units(self._compared) < MIN_PATIENTS:
            yield f" An interval needs {self._enough}."

    def _on_structures(self, kappa: Estimate) -> Parts:
        peers = self._peers
        labels = sorted(filter(None, peers.dice), key=lambda label: peers.dice[label].value)
        if not labels:
            yield "No rater drew anything."
            return
        each = [(_figure(peers.dice[label]), " for ", self._label(label)) for label in labels]
        yield "Between two raters, the mean Dice "
        if labels[_NAMED:]:
            yield from ("ranges from ", *each[0], " to ", *each[-1])
        else:
            yield from ("is ", *_joined(each))
        yield ". Dice is 1 for the same outline and 0 for no overlap; unlike kappa, it does not "
        yield "change with the background."
        if alone := [(label, count) for label in labels if (count := peers.drawn_alone(label))]:
            where = [(self._label(label), f" in {counted(n, 'case')}") for label, n in alone]
            yield from (" Only one rater drew ", *_joined(where, "other class", "other classes"))
            yield ", which counts as 0."
        if is_reportable(kappa, self._measure):
            yield f" Over all classes, kappa on pixels is {_figure(kappa)}."

    def _on_groups(self, kappa: Estimate) -> Parts:
        split = sum(bool(case.group_span()) for case in self._compared)
        if is_reportable(kappa, self._measure):
            yield f"Between two raters, kappa on grade groups is {_figure(kappa)}, where 1 is full "
            yield "agreement and 0 is chance. It is the main figure because the group is what a "
            yield "patient's report states. "
        elif self._compared[1:]:
            yield "The grade groups vary too little for a kappa. "
        else:
            yield "One case gives no kappa on grade groups. "
        yield f"The raters' groups differ in {split} of {counted(len(self._compared), 'case')}."
        yield from self._rules()

    def _rules(self) -> Parts:
        rule, cases = self._settings.rule, [c for c in self._analysis.cases.values() if c.voters]
        changed = sum(
            any(c.score(r, "isup").patterns != c.score(r, "biopsy").patterns for r in c.voters)
            for c in cases
        )
        if rule in ("isup", "biopsy"):
            other = "isup" if rule == "biopsy" else "biopsy"
            yield f" Scores follow {_rule(rule)}; {_rule(other)} changes a rater's score in "
        else:
            yield f" Scores follow {_rule(rule)}. For at least one rater, {_rule('biopsy')} and "
            yield f"{_rule('isup')} differ in "
        yield f"{changed} of {counted(len(cases), 'case')}."

    def classes(self) -> Parts:
        peers = self._peers
        if not (commonest := peers.commonest_confusion()):
            if peers.dice:
                yield "On nothing: the raters' maps are the same."
            return
        labels = [label for label in peers.dice if label]
        first, second, share = commonest
        if len(labels) == 1:
            yield from ("Only on the extent of ", self._label(labels[0]), ".")
            return
        names = self._label_name(second), self._label_name(first)
        yield from (
            "The largest dispute is ",
            Link(" against ".join(names), labels=(second, first)),
        )
        yield f": {percent(share)} of all disagreement. Dice is lowest for "
        worst = min(labels, key=lambda label: peers.dice[label].value)
        yield self._label(worst)
        if self._settings.gleason:
            yield f", at {_figure(peers.dice[worst])}"
        if not peers.is_clearly_lowest(worst, labels):
            yield f", though its {counted(peers.dice[worst].n, 'case')} cannot show it to be the "
            yield "hardest class"
        if partner := peers.confused_with(worst):
            yield f". Of what one rater gave it and another did not, {percent(partner[1])} was "
            yield Link(self._label_name(partner[0]), labels=(worst, partner[0]))
        yield "."

    def raters(self) -> Parts:
        analysis, peers = self._analysis, self._peers
        if not self._compared:
            return
        if self._settings.unmatched_raters:
            yield "Raters are not the same people from case to case, so nobody is singled out."
            return
        apart = [r for r, gap in peers.gaps.items() if gap.clear and gap.estimate.value < 0]
        apart.sort(key=lambda rater: peers.gaps[rater].estimate.value)
        tested = [r for r, gap in peers.gaps.items() if gap.tested]
        if apart:
            yield self._source(apart[0])
            yield " agrees less with the others than they do among themselves: the gap in kappa is "
            yield f"{_figure(peers.gaps[apart[0]].estimate)}."
            if more := apart[1:]:
                yield " So do " if more[1:] else " So does "
                yield from _joined(([self._source(rater)] for rater in more), "other")
                yield "."
        elif len(analysis.voters) == 2:
            yield "Of two raters, neither can be said to stand apart."
        elif tested:
            yield "Nobody clearly agrees less with the others than they do among themselves."
        else:
            yield f"Too few cases to say: a rater must share {self._enough} with two others."
        if tested and (untested := len(analysis.voters) - len(tested)):
            yield f" {counted(untested, 'rater')} had too few cases with two others to tell."
        yield from self._directions()

    def _directions(self) -> Parts:
        """Of each measure only the largest: beside one who draws large, all others draw small."""
        peers, voters = self._peers, self._analysis.voters

        def others(rater: str) -> str:
            return "the others" if voters[2:] else self._name(voters[voters[0] == rater])

        shifts = [(r, shift.estimate) for r, shift in peers.grade_shifts.items() if shift.clear]
        if shifts:
            rater, shift = max(shifts, key=lambda found: (abs(found[1].value), found[1].value))
            yield from (" ", self._source(rater), " grades ")
            yield f"{'higher' if shift.value > 0 else 'lower'} than {others(rater)}: the mean "
            yield f"difference in grade groups is {_figure(shift)}."
        sizes = [(key, size.estimate) for key, size in peers.sizes.items() if size.clear]
        sizes.sort(key=lambda found: (-round(abs(found[1].value), 9), -found[1].value))
        said: set[int] = set()
        for (rater, label), size in sizes:
            if label in said or len(said) == _NAMED:
                continue
            said.add(label)
            yield from (" ", self._source(rater))
            if abs(size.value) == 1:
                yield " is alone in drawing " if size.value > 0 else " never draws "
                yield from (self._label(label), ".")
            else:
                yield from (
                    " draws ",
                    self._label(label),
                    " larger" if size.value > 0 else " smaller",
                )
                yield f" than {others(rater)}: the ratio of sizes is {_figure(times(size))}."

    def cases(self) -> Parts:
        worst = [case for case in self._analysis.worst_first() if len(case.voters) > 1]
        split = sorted(
            filter(CaseResult.group_span, worst), key=CaseResult.group_span, reverse=True
        )
        if split:
            yield "Grade groups lie furthest apart in "
            yield from _joined(map(_with_groups, split[:_NAMED]))
            yield "."
        shares = [(case.name, case.disagreement.total) for case in worst if case.disagreement]
        if shares := [(name, share) for name, share in shares[:_NAMED] if share]:
            yield (
                " " * bool(split)
                + "Two raters differ on the largest share of the annotated area in "
            )
            yield from _joined([Link(n, case=n), f" ({percent(share)})"] for n, share in shares)
            yield "."

    def reference(self) -> Parts:
        analysis, reference, measure = self._analysis, self._settings.reference, self._measure
        if not reference:
            return
        kappa = analysis.mean_kappa([(rater, reference) for rater in analysis.raters], measure)
        yield f"Against {self._name(reference)}, who does not vote, "
        if not is_reportable(kappa, measure):
            yield "the raters have no kappa."
            return
        yield f"the raters' mean kappa is {_figure(kappa)}, over {counted(kappa.n, 'case')}."
        for algorithm in analysis.algorithms:
            if is_reportable(own := analysis.kappa(algorithm, reference, measure), measure):
                yield from (" That of ", Link(self._name(algorithm), pair=(algorithm, reference)))
                yield f" is {_figure(own)}, over {counted(own.n, 'case')}."

    def algorithms(self) -> Parts:
        analysis, measure = self._analysis, self._measure
        method = (analysis.methods or self._settings.methods)[0]
        for place, algorithm in enumerate(analysis.algorithms):
            found = standing(analysis, algorithm, method, measure)
            kappa = analysis.mean_kappa([(rater, algorithm) for rater in analysis.raters], measure)
            yield from (" " * bool(place), self._source(algorithm))
            if not is_reportable(kappa, measure):
                yield " has no kappa with the raters."
                continue
            yield f" has a mean kappa of {_figure(kappa)} with the raters."
            if found.clear:
                yield f" Against {self._name(method)} of the others, it is "
                yield f"{_POSITIONS[found.position]}."
            elif found.position:
                yield " The cases do not show it to be better or worse than every rater."


def _with_groups(case: CaseResult) -> list[str | Link]:
    groups = [case.score(rater).group for rater in case.voters]
    return [Link(case.name, case=case.name), f" ({min(groups) or 'benign'} to {max(groups)})"]


def _rule(rule: str) -> str:
    caption = RULE_NAMES[rule]
    return caption if rule == "isup" else f"the {caption}" + " rule" * (rule == "pixel-count")
