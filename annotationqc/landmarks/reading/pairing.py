"""Which point of one list belongs to which of the other."""

import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import median

import numpy as np

from annotationqc.doubts import Choice, Doubt, Question
from annotationqc.errors import InputError
from annotationqc.landmarks.lists import PointList, StoredList
from annotationqc.landmarks.pairs import LandmarkPairs, Pairing, Points, make_pairs
from annotationqc.landmarks.reading.likeness import SAME_SHAPE, left_over, misfit
from annotationqc.wording import listed

Key = tuple[str, ...]
# How much closer the lists must come when one is mirrored, before we say so.
_MIRROR_GAIN = 3
_CLEARLY = 1.5
_UNRELATED = 0.25


@dataclass(frozen=True)
class _Match:
    rows: list[tuple[int, int]]
    rule: str
    findings: tuple[str, ...] = ()
    labels: tuple[list[str], list[str]] | None = None
    """The names that it goes by, where they are not the labels."""
    choice: Choice | None = None
    doubts: tuple[Doubt, ...] = ()


def pair_lists(
    fixed: PointList, moving: PointList, pair_by: str | None = None, *, side_by_side: bool = False
) -> Pairing:
    """Pair by label where the labels settle it, and otherwise by row. The points have a say.

    Args:
        fixed: The fixed image's list. A landmark's number is its position here.
        moving: The moving image's list.
        pair_by: "label" or "row", for lists whose labels and order disagree.
        side_by_side: Both lists come from the same rows of one file.

    Returns:
        The pairs, the rule that made them, and any findings and doubts.
    """
    source = " and ".join(dict.fromkeys([fixed.name, moving.name]))
    if fixed.unit != moving.unit:
        raise InputError(f"{source}: one list is in {fixed.unit} and the other in {moving.unit}.")
    labels = _labels(fixed), _labels(moving)
    if side_by_side:
        match = _Match([(row, row) for row in range(len(fixed.points))], "by row")
    elif pair_by:
        match = _match(labels, pair_by, source)
    else:
        match = _tested_match(fixed, moving, source)
    placed = fixed.placed, moving.placed
    rows = [(i, j) for i, j in match.rows if placed[0][i] and placed[1][j]]
    findings = list(match.findings)
    if unplaced := [i + 1 for i, j in match.rows if not (placed[0][i] and placed[1][j])]:
        findings.append(f"Left out, because a point is not placed: landmark {listed(unplaced)}.")
    labels = match.labels or labels
    pairs = make_pairs(
        fixed.points[[i for i, _ in rows]],
        moving.points[[j for _, j in rows]],
        numbers=[i + 1 for i, _ in rows],
        labels=[labels[0][i] or labels[1][j] for i, j in rows],
        unit=fixed.unit,
        source=source,
    )
    doubts = list(match.doubts)
    if _looks_mirrored(pairs):
        doubt = "The lists lie much closer together when one is mirrored from RAS to LPS."
        doubts.append(Doubt(source, doubt, "Check that each is read in the right frame."))
        findings.append(f"{doubt} {doubts[-1].remedy}")
    if not pair_by and misfit(pairs.fixed, pairs.moving) > _UNRELATED:
        doubt = f"Paired {match.rule}, the two lists hardly agree in shape."
        remedy = "Check that they are of one case and in one order, or give them shared labels."
        doubts.append(Doubt(source, doubt, remedy))
    partner_rows = tuple(j for _, j in rows)
    return Pairing(pairs, fixed, moving, partner_rows, match.rule, tuple(findings), tuple(doubts))


def partners(first: StoredList, second: StoredList) -> tuple[Points, Points] | None:
    """The stored coordinates that would be paired, or None if the lists cannot be."""
    lists = [PointList(each.coordinates, each.labels, stored=each) for each in (first, second)]
    try:
        return _points(lists[0], lists[1], _tested_match(lists[0], lists[1], ""))
    except InputError:
        return None


def _points(fixed: PointList, moving: PointList, match: _Match) -> tuple[Points, Points]:
    return fixed.points[[i for i, _ in match.rows]], moving.points[[j for _, j in match.rows]]


def _tested_match(fixed: PointList, moving: PointList, source: str) -> _Match:
    """The labels propose a pairing, and so may other columns of names, and the order."""
    labels = _labels(fixed), _labels(moving)
    rivals = list(_by_other_names(fixed, moving))
    try:
        usual = _match(labels, None, source)
    except InputError:
        for rival in rivals:
            if misfit(*_points(fixed, moving, rival)) <= SAME_SHAPE:
                return rival
        raise
    by_row = [(row, row) for row in range(len(labels[0]))]
    if len(labels[0]) == len(labels[1]) and usual.rows != by_row:
        choice = Choice("Pair the points in the order of their rows", {"pair_by": "row"})
        rivals.append(_Match(by_row, "by row", choice=choice))
    elif usual.rule == "by row" and any(map(any, labels)):
        rows = sorted(zip(*map(_in_order_of_numbers, labels), strict=True))
        rivals.append(_Match(rows, "in the order of the labels' numbers", labels=labels))
    rivals = [rival for rival in rivals if rival.rows != usual.rows]
    if not rivals:
        return usual
    fits = [left_over(*_points(fixed, moving, match)) for match in (usual, *rivals)]
    for rival, fit in zip(rivals, fits[1:], strict=True):
        if rival.labels and _CLEARLY * fit < fits[0]:
            return rival
    # Labels that a person may have exchanged are for screening to find, so the order never wins.
    for rival, fit in zip(rivals, fits[1:], strict=True):
        lost = misfit(*_points(fixed, moving, usual)) > SAME_SHAPE and _CLEARLY * fit < fits[0]
        if rival.choice and (lost or (rival.labels and not _CLEARLY * fits[0] < fit)):
            doubt = f"Paired {usual.rule}, but pairing {rival.rule} differs and fits no worse."
            remedy = f"If that is meant, give {rival.choice.flags}."
            return replace(usual, doubts=(Doubt(source, doubt, remedy, (rival.choice,)),))
    return usual


def _in_order_of_numbers(labels: Sequence[str]) -> list[int]:
    """A list that numbers its points may be saved in any order, beside one that names them."""
    numbers = [int(k[0]) for k in without_shared_ends(labels) if len(k) == 1 and k[0].isdecimal()]
    rows = list(range(len(labels)))
    return sorted(rows, key=numbers.__getitem__) if len(set(numbers)) == len(labels) else rows


def _by_other_names(fixed: PointList, moving: PointList) -> Iterator[_Match]:
    if not (fixed.stored and moving.stored):
        return
    if not (fixed.stored.other_labels or moving.stored.other_labels):
        return
    columns = [
        {"label": each.labels, **each.other_labels} for each in (fixed.stored, moving.stored)
    ]
    for (a, first), (b, second) in itertools.product(*(each.items() for each in columns)):
        keys = [_unique(_whole(names)) for names in (first, second)]
        rows = [(row, keys[1][key]) for key, row in keys[0].items() if key in keys[1]]
        # Ranks and counts are distinct in both lists too, but name nothing.
        named = any(character.isalpha() for (word,) in keys[0] for character in word)
        if (
            (a, b) != ("label", "label")
            and named
            and len(rows) >= 0.8 * min(map(len, (first, second)))
        ):
            column = b if a == "label" else a
            choice = Choice(f"Pair the points by their '{column}'", {"label_column": column})
            names = list(first), list(second)
            match = _by_label(rows, names, exact=True)
            yield replace(match, rule=f"by the names under '{column}'", labels=names, choice=choice)


def _whole(labels: Sequence[str]) -> list[Key]:
    return [(label_key(label),) if label else () for label in labels]


def label_key(label: str) -> str:
    """Without what differs by accident: letter case, spaces and the encoding of accents."""
    return " ".join(unicodedata.normalize("NFC", label).casefold().split())


def _match(labels: Sequence[list[str]], pair_by: str | None, source: str) -> _Match:
    counts = len(labels[0]), len(labels[1])
    if counts[0] == counts[1] and pair_by != "label" and not any(map(any, labels)):
        return _Match([(row, row) for row in range(counts[0])], "by row")
    whole = [_whole(side) for side in labels]
    cores = [without_shared_ends(side) for side in labels]
    keys = max(whole, cores, key=lambda both: len(_unique(both[0]).keys() & _unique(both[1])))
    first, second = _unique(keys[0]), _unique(keys[1])
    rows = [(row, second[key]) for key, row in first.items() if key in second]

    distinct = (len(first), len(second)) == counts
    # Slicer numbers points as they are placed, so one deleted and placed again shifts the rest.
    numbered = all(len(key) == 1 and key[0].isdigit() for side in cores for key in side)
    in_order = all(i == j for i, j in rows)
    settled = distinct and (
        len(rows) == min(counts)
        or (
            not numbered
            and 2 * len(rows) > min(counts)
            and not (in_order and counts[0] == counts[1])
        )
    )
    if pair_by == "label" or (settled and pair_by is None):
        return _by_label(rows, labels, exact=keys is whole)
    if counts[0] != counts[1]:
        raise InputError(
            f"{source}: {counts[0]} fixed points against {counts[1]} moving points, "
            "and no labels settle which belong together."
        )
    if pair_by is None and not in_order:
        i, j = next((i, j) for i, j in rows if i != j)
        raise Question(
            f"{source}: the labels and the order disagree ('{labels[0][i]}' is point {i + 1} of "
            f"the fixed list, '{labels[1][j]}' point {j + 1} of the moving one), and not every "
            "label has one partner. Correct the labels, or choose how to pair.",
            [Choice(f"Pair the points by {rule}", {"pair_by": rule}) for rule in ("label", "row")],
        )
    differing = [
        row + 1 for row, (a, b) in enumerate(zip(*keys, strict=True)) if a and b and a != b
    ]
    findings = (f"Paired by row, although the labels differ at landmark {listed(differing)}.",)
    return _Match([(row, row) for row in range(counts[0])], "by row", findings if differing else ())


def _by_label(rows: list[tuple[int, int]], labels: Sequence[list[str]], exact: bool) -> _Match:
    findings = []
    for side, name in enumerate(("fixed", "moving")):
        used = {pair[side] for pair in rows}
        if alone := [
            f"{row + 1} ('{label}')" for row, label in enumerate(labels[side]) if row not in used
        ]:
            findings.append(
                f"Left out, with no partner by label ({len(labels[0])} fixed points against "
                f"{len(labels[1])} moving): {name} point {listed(alone)}."
            )
    rule = "by label"
    if rows and not exact:
        rule += f" ('{labels[0][rows[0][0]]}' with '{labels[1][rows[0][1]]}')"
    return _Match(rows, rule, tuple(findings))


def _labels(points: PointList) -> list[str]:
    return [label.strip() for label in points.labels] or [""] * len(points.points)


def _unique(keys: Sequence[Key]) -> dict[Key, int]:
    counts = Counter(keys)
    return {key: row for row, key in enumerate(keys) if key and counts[key] == 1}


def without_shared_ends(labels: Sequence[str]) -> list[Key]:
    """`MR-09` becomes `9` where every label of its list starts with `MR`."""
    keys = [
        tuple(
            word.lstrip("0") or "0" for word in re.findall(r"\d+|[^\W\d_]+", label[:200].casefold())
        )
        for label in labels
    ]
    for end, rest in ((0, slice(1, None)), (-1, slice(None, -1))):
        while len(
            {key[end] if len(key) > 1 else None for key in keys if key} - {None}
        ) == 1 and all(len(key) != 1 for key in keys):
            keys = [key[rest] for key in keys]
    return keys


def _looks_mirrored(pairs: LandmarkPairs) -> bool:
    as_read, mirrored = (
        median(np.linalg.norm(pairs.moving * signs - pairs.fixed, axis=1).tolist())
        for signs in ((1, 1, 1), (-1, -1, 1))
    )
    return bool(as_read > _MIRROR_GAIN * mirrored)
