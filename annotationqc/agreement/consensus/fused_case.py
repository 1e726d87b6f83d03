"""One case under given settings: who votes, and what each source says. Computed when asked for."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from annotationqc.agreement.consensus.case_votes import CaseVotes
from annotationqc.agreement.consensus.staple import Staple, listed_confusions, staple
from annotationqc.agreement.consensus.staple_fits import MAX_ITERATIONS, StapleFits
from annotationqc.agreement.consensus.tally import Tally
from annotationqc.agreement.consensus.vote_table import Labels, VoteTable
from annotationqc.agreement.consensus.voting import Consensus, vote_each
from annotationqc.agreement.gleason import GleasonScore, gleason_score
from annotationqc.agreement.settings import Settings, consensus_parts, without

Weights = Callable[[str], Mapping[str, float]]
"""The weighted vote's weights when a rater, or "" for nobody, is left out."""


@dataclass(frozen=True)
class Disagreement:
    """Shares of the pairs of raters that differ, over the pixels that anyone annotated."""

    extent: float
    """One annotated the pixel and the other did not."""
    label: float
    """Both annotated it, with different labels."""

    @property
    def total(self) -> float:
        return self.extent + self.label


class CaseResult:
    def __init__(self, votes: CaseVotes, settings: Settings, weights: Weights) -> None:
        self.name, self.patient = votes.name, votes.patient
        self.votes, self.settings = votes, settings
        self._weights = weights
        self._new_values = settings.new_values
        self._fused: dict[str, Consensus] = {}
        self._areas: dict[str, dict[int, int]] = {}
        self.table = votes.table.relabelled(self._new_values) if votes.table else None

        found = votes.table.raters if votes.table else tuple(votes.areas)
        drawn = [name for name in found if not consensus_parts(name)]
        self.excluded = {name: reason for name in drawn if (reason := self._exclusion(name))}
        """Why each map was left out."""
        kept = [name for name in drawn if name not in self.excluded]
        self.voters = tuple(name for name in kept if name not in settings.not_voting)
        self.algorithms = tuple(name for name in kept if name in settings.algorithms)
        self.drawn = (*self.voters, *(name for name in settings.not_voting if name in kept))
        """Whose maps take part: the voters, the algorithms and the reference."""
        self.consensuses = self._consensuses()
        self.sources = (*self.drawn, *self.consensuses)

    def _exclusion(self, rater: str) -> str:
        if (self.name, rater) in self.settings.excluded:
            return "listed"
        for finding in self.votes.findings:
            if finding.rater == rater and finding.kind in self.settings.excluded_findings:
                return finding.kind
        if self.settings.empty_as_missing and rater not in self.settings.not_voting:
            table = self.votes.table
            if not (table.of(rater).any() if table else any(self.votes.areas[rater])):
                return "empty_map"
        return ""

    def _consensuses(self) -> tuple[str, ...]:
        names: list[str] = []
        for method in self.settings.methods:
            names += [method, *(without(method, rater) for rater in self.voters)]
        if self.table:
            return tuple(name for name in names if self.voter_count(name) >= 2)
        # Areas cannot be fused again, and a stored consensus holds the excluded rater's votes.
        if any(name not in self.settings.not_voting for name in self.excluded):
            return ()
        return tuple(name for name in names if name in self.votes.areas)

    @staticmethod
    def _left_out(source: str) -> str:
        return source.partition("_without_")[2]

    def _voting_in(self, source: str) -> list[str]:
        left_out = self._left_out(source)
        return [rater for rater in self.voters if rater != left_out]

    def voter_count(self, source: str) -> int:
        return len(self.voters) - (self._left_out(source) in self.voters)

    def is_undecided(self, source: str) -> bool:
        """Whether this is a consensus of two voters, which has nobody to side with."""
        parts, settings = consensus_parts(source), self.settings
        if not parts or self.voter_count(source) != 2:
            return False
        voters = self._voting_in(source)
        if self.table is None:
            return source in self.votes.undecided
        if parts[0] == "weighted" and settings.weights:
            return settings.weights[voters[0]] == settings.weights[voters[1]]
        return not (settings.simpleitk_start if parts[0] == "staple" else settings.as_the_paper)

    def sides(self, source: str) -> tuple[str, ...]:
        """Who stands for a source in every figure: itself or, by halves, two undecided voters."""
        return tuple(self._voting_in(source)) if self.is_undecided(source) else (source,)

    def side_pairs(self, a: str, b: str) -> list[tuple[str, str]]:
        """The one or two comparisons whose mean is that of two sources."""
        first, second = self.sides(a), self.sides(b)
        return list(dict.fromkeys([(first[0], second[0]), (first[-1], second[-1])]))

    def has_majority(self, source: str) -> bool:
        """Whether the case has this consensus, from three voters or more."""
        return source in self.consensuses and self.voter_count(source) > 2

    @property
    def pixels(self) -> VoteTable:
        """The vote table, with labels merged."""
        if self.table is None:
            raise ValueError(f"{self.name}: no pixels are known.")
        return self.table

    def voters_of(self, source: str) -> VoteTable:
        """The votes that a consensus rests on."""
        return self.pixels.among(self._voting_in(source))

    def consensus(self, source: str) -> Consensus:
        if source not in self._fused:
            parts = consensus_parts(source)
            if parts is None or source not in self.consensuses:
                raise ValueError(f"{self.name} has no consensus named {source}.")
            self._fuse(parts[0])
        return self._fused[source]

    def _fuse(self, method: str) -> None:
        """With and without each rater, which together cost little more than one alone."""
        left_out = {name: self._left_out(name) for name in self.consensuses}
        left_out = {name: rater for name, rater in left_out.items() if name.startswith(method)}
        if method == "weighted":
            given = map(self._weights, left_out.values())
            weights = [[shares.get(rater, np.nan) for rater in self.voters] for shares in given]
            found = vote_each(self.pixels.among(self.voters), np.array(weights, float))
            for name, consensus in zip(left_out, found, strict=True):
                if self.is_undecided(name):
                    consensus = replace(consensus, tied=np.not_equal(*self.voters_of(name).votes))
                self._fused[name] = consensus
            return
        keys, kept = {name: self._key(name) for name in left_out}, self.votes.fused
        if method == "staple" and any(key not in kept for key in keys.values()):
            self._fit_together()
        if voted := [name for name in keys if keys[name] not in kept]:
            weights = [[np.nan if r == left_out[n] else 1 for r in self.voters] for n in voted]
            found = vote_each(self.pixels.among(self.voters), np.array(weights, float))
            kept.update(zip((keys[name] for name in voted), found, strict=True))
        self._fused |= {name: kept[key] for name, key in keys.items()}

    def _key(self, source: str) -> str:
        """All that a majority or STAPLE depends on."""
        method = source.partition("_")[0]
        options = [self.settings.confined, self.settings.simpleitk_start] * (method == "staple")
        merged = sorted(self._new_values.items())
        return json.dumps([method, self._voting_in(source), merged, options])

    def _fit_together(self) -> None:
        """Always all of them, so that no last digit depends on what an earlier run has kept."""
        names = [n for n in self.consensuses if n.startswith("staple") and not self.is_undecided(n)]
        if not names:
            return
        settings, table = self.settings, self.pixels.among(self.voters)
        fits = StapleFits(table, settings.confined, settings.simpleitk_start)
        places = [self.voters.index(r) if r else None for r in map(self._left_out, names)]
        for name, fit in zip(names, fits.fit(places, MAX_ITERATIONS), strict=True):
            self.votes.fused[self._key(name)] = fit.consensus
            if name == "staple":
                confusions = fit.cells.matrices(fit.probabilities)[:-1]
                self.votes.confusions[self._key(name)] = listed_confusions(fits.labels, confusions)

    def confusions(self) -> NDArray[np.void]:
        """STAPLE's estimates from all voters, as `listed_confusions` gives them."""
        if self.is_undecided("staple"):
            fit = self.fit()
            return listed_confusions(fit.classes, fit.confusions)
        if self._key("staple") not in self.votes.confusions:
            self._fit_together()
        return self.votes.confusions[self._key("staple")]

    def fit(self) -> Staple:
        """STAPLE on all voters, computed anew."""
        table, start = self.pixels.among(self.voters), self.settings.simpleitk_start
        return staple(table, confined=self.settings.confined, like_simpleitk=start)

    def labels(self, source: str) -> Labels:
        """A source's label for each combination of the vote table."""
        return self.consensus(source).winners if consensus_parts(source) else self.pixels.of(source)

    def areas(self, source: str) -> dict[int, int]:
        """Pixels of each label that the source uses. Also for an excluded map."""
        if source not in self._areas:
            areas: dict[int, int] = {}
            if self.table:
                counts = np.bincount(self.labels(source), self.table.counts)
                areas = {label: int(counts[label]) for label in np.flatnonzero(counts).tolist()}
            for label, count in self.votes.areas.get(source, {}).items():
                merged = self._new_values.get(label, label)
                areas[merged] = areas.get(merged, 0) + count
            self._areas[source] = areas
        return self._areas[source]

    @cached_property
    def wholes(self) -> dict[int, "CaseResult"]:
        """Each structure that another lies on, as a case of its own with the labels 0 and 1."""
        if not (self.votes.layers and self.votes.table):
            return {}
        layers = self.votes.layers.relabelled(self._new_values)
        covered = np.unique(layers.votes[len(self.votes.table.raters) :]).tolist()
        excluded = frozenset((self.name, rater) for rater in self.excluded)
        settings = replace(self.settings, merges=(), excluded=excluded, empty_as_missing=False)
        return {
            label: CaseResult(
                CaseVotes(self.name, layers.of_structure(label)), settings, self._weights
            )
            for label in covered
            if label
        }

    def unvoted_pixels(self, source: str) -> int:
        """Those to which a consensus gives a label that none of its voters gave there."""
        if not source.startswith("staple"):
            return 0
        winners = self.labels(source)
        unusual = np.flatnonzero(winners != self.labels(source.replace("staple", "majority", 1)))
        rows = [self.pixels.raters.index(rater) for rater in self._voting_in(source)]
        unvoted = (self.pixels.votes.take(unusual, axis=1)[rows] != winners[unusual]).all(axis=0)
        return int(self.pixels.counts[unusual] @ unvoted)

    def score(self, source: str, rule: str | None = None) -> GleasonScore:
        settings = self.settings
        return gleason_score(self.areas(source), rule or settings.rule, settings.convention)

    def scores(self, source: str, rule: str | None = None) -> tuple[GleasonScore, ...]:
        """What to show: one score, or the two between which a consensus is undecided."""
        found = (self.score(side, rule) for side in self.sides(source))
        return tuple({score.patterns: score for score in found}.values())

    def no_rater_gave(self, source: str, rule: str | None = None) -> bool:
        """Whether this consensus has a score, such as 4+3, that none of its voters gave."""
        given = {self.score(rater, rule).patterns for rater in self._voting_in(source)}
        return self.scores(source, rule)[0].patterns not in given

    @cached_property
    def differing_pairs(self) -> NDArray[np.float64]:
        """For each combination, the share of the pairs of voters that differ."""
        if len(self.voters) < 2:
            return np.zeros(len(self.pixels.counts))
        return Tally(self.pixels.among(self.voters).votes).differing_pairs()

    @cached_property
    def disagreement(self) -> Disagreement | None:
        """None without pixels, or with fewer than two voters."""
        raters = len(self.voters)
        if self.table is None or raters < 2:
            return None
        annotating = np.count_nonzero(self.table.among(self.voters).votes, axis=0)
        region = self.table.counts * (annotating > 0)
        extent = 2 * annotating * (raters - annotating) / (raters * (raters - 1))
        size = max(int(region.sum()), 1)
        label = self.differing_pairs - extent
        return Disagreement(float(extent @ region / size), float(label @ region / size))

    def group_span(self) -> int:
        """From the voters' lowest grade group to their highest."""
        groups = [self.score(rater).group for rater in self.voters if self.settings.gleason]
        return max(groups, default=0) - min(groups, default=0)

    def group_disagreement(self) -> float | None:
        """The share of the pairs of voters whose grade groups differ."""
        if not self.settings.gleason or len(self.voters) < 2:
            return None
        groups = [self.score(rater).group for rater in self.voters]
        return sum(a != b for a in groups for b in groups) / (len(groups) * (len(groups) - 1))
