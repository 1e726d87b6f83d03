"""The ratings of each source of maps, and paired differences between sources."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from annotationqc.files.folders import natural_key
from annotationqc.stats.intervals import Estimate, Floats, estimates, ratio, sum_by_patient
from annotationqc.study.groups import GroupSummary, Tally, patients_of
from annotationqc.study.key import StudyMap


@dataclass(frozen=True)
class Difference:
    """`a` minus `b`, over the pairs in which one rater rated both on one case and structure."""

    a: str
    b: str
    structure: str
    """Empty for all together."""
    pairs: int
    patients: int
    rating: Estimate
    acceptable: Estimate
    """Of the shares. Both have as n the cases or structures that were compared."""


def _scopes(maps: Sequence[StudyMap]) -> list[str]:
    structures = list(dict.fromkeys(each.structure for each in maps))
    return ["", *structures] if len(structures) > 1 else [""]


def sources_of(maps: Sequence[StudyMap]) -> list[str]:
    """People first, then algorithms, then consensuses."""
    rank = {each.source: ("rater", "algorithm", "consensus").index(each.role) for each in maps}
    return sorted(rank, key=lambda source: (rank[source], natural_key(source)))


def summarise_sources(
    maps: Sequence[StudyMap], ratings: Floats, unassessable: Floats, lowest: int
) -> list[GroupSummary]:
    tally = Tally(maps, ratings, unassessable, lowest)
    found = []
    for scope in _scopes(maps):
        for source in sources_of(maps):
            own = np.array([m.source == source and scope in ("", m.structure) for m in maps], float)
            if own.any():
                found.append(replace(tally.summary(source, own), structure=scope))
    return found


def paired_differences(maps: Sequence[StudyMap], ratings: Floats, lowest: int) -> list[Difference]:
    units = {(each.case, each.structure): each for each in maps}
    places, sources = {unit: place for place, unit in enumerate(units)}, sources_of(maps)
    table = {source: np.full((len(units), ratings.shape[1]), np.nan) for source in sources}
    for each, row in zip(maps, ratings, strict=True):
        table[each.source][places[each.case, each.structure]] = row
    patients, found = patients_of(list(units.values())), []
    for scope in _scopes(maps):
        within = np.array([scope in ("", structure) for _, structure in units])[:, None]
        for a, b in combinations(sources, 2):
            paired = within & ~np.isnan(table[a] + table[b])
            if not paired.any():
                continue
            gaps = table[a] - table[b], 1.0 * (table[a] >= lowest) - (table[b] >= lowest)
            both: list[Estimate] = []
            for gap, limit in zip(gaps, (3, 1), strict=True):
                rows = np.column_stack([np.where(paired, gap, 0).sum(axis=1), paired.sum(axis=1)])
                sums, n = sum_by_patient(rows, patients), int(paired.any(axis=1).sum())
                both += estimates(sums[:, None], ratio, n=n, limits=(-limit, limit))
            heads = int(np.count_nonzero(sums[:, 1]))
            found.append(Difference(a, b, scope, int(paired.sum()), heads, *both))
    return found
