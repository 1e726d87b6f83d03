"""Which columns of a table name its points, and which tell its cases and raters apart."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from annotationqc.errors import InputError
from annotationqc.files.names import Spellings
from annotationqc.files.tables import Table, column_key
from annotationqc.landmarks.options import NO_COLUMN, ReadOptions
from annotationqc.landmarks.reading.vocabulary import (
    LABEL_WORDS,
    SIDE_WORDS,
    role_of,
    words_of,
)

Cells = tuple[str, ...]
_USUAL_LABELS = ("label", "name", "landmark", "point", "id")
_SURELY_CASES = ("case", "patient", "subject")
_BODY_SIDES = {"l", "r", "m", "left", "right", "mid", "midline", "lh", "rh", ""}
_MEASURED = re.compile(r"[-+]?\d*[.,]\d*[1-9]\d*")
_MAX_COLUMNS = 12


@dataclass(frozen=True)
class Grouping:
    keys: dict[str, Cells]
    """The columns that tell lists apart, by name."""
    labels: Cells
    others: dict[str, Cells]
    """The remaining columns, which may hold names too."""


def group_rows(table: Table, taken: Collection[int], options: ReadOptions) -> Grouping:
    """`taken` are the columns of coordinates."""
    columns = free_columns(table, taken)
    label = _chosen(table, columns, options.label_column, required=False)
    told = [_chosen(table, columns, name) for name in (options.case_by, options.rater_by)]
    count = len(table.rows)
    filled = {name: _filled_down(cells) for name, cells in columns.items() if name != label}
    varying = {
        name: cells
        for name, cells in filled.items()
        if 1 < len(set(cells)) <= (count if column_key(name) in _SURELY_CASES else count / 2)
    }
    keys = {name: filled[name] for name in told if name and name in filled}
    open_to_us = options.case_by != NO_COLUMN
    if open_to_us:
        keys |= {
            name: cells
            for name, cells in varying.items()
            if (role_of(name) == "case" and not options.case_by)
            or {cell.casefold() for cell in cells} <= SIDE_WORDS
        }

    candidates = [label] if label else sorted(columns.keys() - keys, key=_rank(columns))
    candidates = [name for name in candidates if not role_of(name) or name == label]
    extras = [n for n, cells in varying.items() if n not in keys and _may_split(cells)]
    extras.sort(key=lambda name: (not role_of(name), _runs(varying[name])))
    crossing = _crossing(columns, candidates, keys, varying, extras) if open_to_us else None
    if crossing:
        label, added = crossing
        keys |= {name: varying[name] for name in added}
    elif open_to_us and not any(_distinct(columns[name], keys) for name in candidates):
        keys |= {name: varying[name] for name in extras if role_of(name)}
    rest = {name: cells for name, cells in columns.items() if name not in keys}
    usual = [name for key in _USUAL_LABELS for name in rest if column_key(name) == key]
    named = [
        name
        for name in candidates
        if name in rest and _is_text(rest[name]) and _distinct(rest[name], keys)
    ]
    label = label or next(iter(usual + named), None)
    labels = rest.pop(label) if label in rest else ("",) * count
    labels = _with_side(labels, rest, keys)
    return Grouping({name: keys[name] for name in columns if name in keys}, labels, rest)


def _with_side(labels: Cells, columns: dict[str, Cells], keys: dict[str, Cells]) -> Cells:
    """A label may name two points, which a column of left and right tells apart."""
    if any(labels) and not _distinct(labels, keys, 0.9):
        for cells in columns.values():
            if {cell.casefold() for cell in cells} <= _BODY_SIDES:
                joined = tuple(" ".join(both).strip() for both in zip(labels, cells, strict=True))
                if _distinct(joined, keys, 0.9):
                    return joined
    return labels


def free_columns(table: Table, taken: Collection[int]) -> dict[str, Cells]:
    """By name, the columns that hold neither coordinates nor other measurements."""
    columns: dict[str, Cells] = {}
    for index in range(len(table.rows[0].cells) if table.rows else 0):
        if index not in taken:
            cells = tuple(row.cells[index] for row in table.rows)
            name = (table.header[index] if table.header else "") or f"column {index + 1}"
            known = role_of(name) or column_key(name) in _USUAL_LABELS
            if known or not any(map(_MEASURED.fullmatch, cells[:50])):
                columns.setdefault(name, cells)
    return columns


def rows_by_key(keys: Sequence[Cells], count: int) -> dict[Cells, list[int]]:
    """Spellings of one name are one, under the first."""
    groups: dict[Cells, list[int]] = {}
    spellings = [Spellings() for _ in keys]
    for row in range(count):
        key = tuple(spelled[cells[row]] for cells, spelled in zip(keys, spellings, strict=True))
        groups.setdefault(key, []).append(row)
    return groups


def _chosen(
    table: Table, columns: dict[str, Cells], name: str | None, required: bool = True
) -> str | None:
    if name is None or name == NO_COLUMN:
        return None
    found = next((each for each in columns if column_key(each) == column_key(name)), None)
    if (
        found is None
        and required
        and not re.fullmatch(
            r"(folder|word|folder word|piece) -?\d+|file|path|set|side|.*\+.*", name
        )
    ):
        raise InputError(f"{table.path}: has no column named '{name}'.")
    return found


def _crossing(
    columns: dict[str, Cells],
    candidates: list[str],
    keys: dict[str, Cells],
    varying: dict[str, Cells],
    extras: list[str],
) -> tuple[str, tuple[str, ...]] | None:
    """A column of labels that repeat, and the columns under which each occurs about once."""
    for label in candidates[:_MAX_COLUMNS]:
        cells = columns[label]
        if len(set(cells)) < 3 or not all(cells) or _distinct(cells, keys):
            continue
        usable = [name for name in extras[:_MAX_COLUMNS] if name != label]
        named = tuple(name for name in usable if role_of(name))
        unnamed = [name for name in usable if name not in named]
        base = keys | {name: varying[name] for name in named}
        # A rater may have placed some points twice, which is no reason to pool the raters.
        for size in (0, 1, 2):
            for added in itertools.combinations(unnamed, size):
                trial = base | {name: varying[name] for name in added}
                groups = len(set(zip(*trial.values(), strict=True)))
                full = 0.6 * groups * len(set(cells)) <= len(cells)
                if trial and (full or not added) and _distinct(cells, trial, 0.9):
                    return label, named + added
        if named and set(words_of(label)) & set(LABEL_WORDS):
            return label, named
    return None


def _distinct(cells: Cells, keys: dict[str, Cells], share: float = 1.0) -> bool:
    return len(set(zip(cells, *keys.values(), strict=True))) >= share * len(cells)


def _rank(columns: dict[str, Cells]) -> Callable[[str], tuple[int, int, int]]:
    def rank(name: str) -> tuple[int, int, int]:
        places = [LABEL_WORDS.index(word) for word in words_of(name) if word in LABEL_WORDS]
        # A table is mostly written case by case, so its labels change more often than its cases.
        return min(places, default=99), -_runs(columns[name]), list(columns).index(name)

    return rank


def _runs(cells: Cells) -> int:
    return sum(1 for _ in itertools.groupby(cells))


def _may_split(cells: Cells) -> bool:
    counts = Counter(cell.casefold() for cell in cells)
    return "" not in counts and not counts.keys() <= _BODY_SIDES


def _is_text(cells: Cells) -> bool:
    return all(cells) and any(character.isalpha() for character in cells[0] + cells[-1])


def _filled_down(cells: Cells) -> Cells:
    """A spreadsheet's merged cell holds its value in the first of its rows."""
    if all(cells):
        return cells
    return tuple(itertools.accumulate(cells, lambda above, cell: cell or above))
