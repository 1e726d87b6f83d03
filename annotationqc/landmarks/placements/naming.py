"""Each list's case and rater: from a manifest, or from the names and the points."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from annotationqc.doubts import Doubt
from annotationqc.errors import InputError
from annotationqc.files.folders import find_below, stem_of
from annotationqc.files.names import Spellings
from annotationqc.files.tables import Table
from annotationqc.landmarks.lists import StoredList, part_text
from annotationqc.landmarks.options import ReadOptions
from annotationqc.landmarks.pairs import Unreadable
from annotationqc.landmarks.reading.case import overridden
from annotationqc.landmarks.reading.companions import Companions
from annotationqc.landmarks.reading.datasets import refusal
from annotationqc.landmarks.reading.gathering import Found, Shelf, gather, plain
from annotationqc.landmarks.reading.levels import level_values
from annotationqc.landmarks.reading.manifest import (
    LIST_COLUMNS,
    RATER_COLUMNS,
    listed_file,
    row_options,
)
from annotationqc.landmarks.reading.raters import Arrangement, arrange, is_summary
from annotationqc.progress import Progress
from annotationqc.wording import listed

_SIDES = ("fixed", "moving")


@dataclass(frozen=True, eq=False)
class Entry:
    case: str
    rater: str
    stored: StoredList
    options: ReadOptions
    patient: str = ""
    side: str = ""
    image: Path | None = None
    image_guessed: bool = False

    @property
    def selection(self) -> str:
        return part_text(self.stored.part)


@dataclass
class Named:
    how: str
    entries: list[Entry] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    unreadable: list[Unreadable] = field(default_factory=list)
    passed_over: list[tuple[Path, str]] = field(default_factory=list)


def from_manifest(table: Table, options: ReadOptions, shelf: Shelf) -> Named:
    if table.column(*RATER_COLUMNS) is None:
        raise InputError(f"{table.path}: has no column 'rater', which placements need.")
    named = Named(f"Cases and raters are those of {table.path.name}.")
    spelled = Spellings()
    seen: dict[tuple[object, ...], int] = {}
    for row in table.rows:
        case, rater = (
            spelled[plain(name)]
            for name in (table.cell(row, "case"), table.cell(row, *RATER_COLUMNS))
        )
        path, side = listed_file(table, row, *LIST_COLUMNS), table.cell(row, "side").lower()
        if not (rater and path and (case or table.column("case") is None)):
            raise InputError(f"{table.where(row)}: fill in 'case', 'rater' and 'file'.")
        if side not in ("", *_SIDES):
            raise InputError(f"{table.where(row)}: the side is fixed or moving, not '{side}'.")
        selection = table.cell(row, "select")
        if (line := seen.setdefault((path, selection, side), row.line)) != row.line:
            raise InputError(f"{table.where(row)}: this list is on line {line} too.")
        own = overridden(options, row_options(table, row))
        try:
            lists = shelf.selected(path, selection, own)
        except InputError as error:
            named.unreadable.append(Unreadable(path, str(error)))
            continue
        if len(lists) == 2 and not side:
            raise InputError(f"{table.where(row)}: {path.name} holds pairs, so give its 'side'.")
        named.entries.append(
            Entry(
                case or stem_of(table.path),
                rater,
                lists[-(side == "moving")],
                own,
                table.cell(row, "patient"),
                side,
                listed_file(table, row, "image"),
            )
        )
    return named


def from_search(
    paths: Sequence[Path],
    options: ReadOptions,
    shelf: Shelf,
    progress: Progress,
    keep: Collection[str],
) -> Named:
    gathered = gather(paths, options, shelf, progress)
    named = Named("", unreadable=gathered.unreadable, passed_over=gathered.passed_over)
    for each in gathered.found:
        if each.problem and each.problem.question:
            raise each.problem.question
        if each.problem and each.problem.no_points and not each.surely_landmarks:
            named.passed_over.append((each.path, "It holds no list of points."))
        elif each.problem:
            named.unreadable.append(each.problem)
    single = {one: both for each in gathered.found for one, both in _one_by_one(each)}
    if len(single) < 2:
        if named.unreadable:
            raise refusal(named.unreadable)
        causes = [each.problem.message for each in gathered.found if each.problem]
        opening = f"{paths[0]}: holds no two lists of points that could be compared."
        raise InputError("\n".join([opening, *causes[:3]]))
    summaries = [each for each in single if is_summary(each)]
    summaries = summaries if len(single) - len(summaries) > 1 else []
    lists = [each for each in single if each not in set(summaries)] if summaries else list(single)
    found = arrange(lists, options)
    named.doubts += found.doubts
    named.how = _how(found)

    alone = paths[0].absolute().name if paths[0].is_dir() else stem_of(paths[0])
    whose = dict(zip(lists, zip(found.cases, found.raters, strict=True), strict=True))
    for each in summaries:
        case = _case_of(each, found)
        if is_summary(each) in {name.casefold() for name in keep} and case is not None:
            whose[each] = case, is_summary(each)
        else:
            reason = f"By its name it is a {is_summary(each)}, and no rater's own."
            named.passed_over.append((each.path, reason))
    named.passed_over = list(dict.fromkeys(named.passed_over))
    companions = Companions(gathered)
    people = next((level for level in found.case_levels if level.role == "case"), None)
    patients = dict(zip(found.cases, people.values, strict=True)) if people else {}
    images: dict[str, Path | None] = {}
    for each, (case, rater) in whose.items():
        stored, side = single[each]
        if case not in images:
            images[case] = None if options.spacing else _image(stored, case, companions)
        patient = patients.get(case, alone if side and not people else "")
        entry = Entry(
            case or plain(alone), rater, stored, options, patient, side, images[case], True
        )
        named.entries.append(entry)
    _drop_given_points(named)
    return named


def _one_by_one(found: Found) -> list[tuple[Found, tuple[StoredList, str]]]:
    """A file of pairs holds the lists of two images, or of two raters side by side."""
    if len(found.lists) == 1:
        return [(found, (found.lists[0], ""))]
    lists = []
    for stored, side in zip(found.lists, _SIDES, strict=False):
        part = (*stored.part, ("side", plain(stored.title) or side))
        lists.append((replace(found, lists=[replace(stored, part=part)]), (stored, side)))
    return lists


def _how(found: Arrangement) -> str:
    def said(name: str) -> str:
        kind = name.rpartition(" ")[0]
        if kind not in ("folder", "folder word", "word", "piece"):
            return {"file": "the file's name", "path": "the file's path"}.get(name, f"'{name}'")
        return "a folder's name" if kind.startswith("folder") else "a part of the file's name"

    cases = listed(list(dict.fromkeys(said(level.names[0]) for level in found.case_levels)))
    raters = f"The rater is {said(found.rater_level.names[0])}"
    return f"{raters}, and the case {cases}." if cases else f"{raters}, and all is one case."


def _case_of(summary: Found, found: Arrangement) -> str | None:
    values = level_values(summary)
    words = [
        next((values[name] for name in level.names if values.get(name) in level.values), None)
        for level in found.case_levels
    ]
    return None if None in words else "_".join(map(str, words))


def _image(stored: StoredList, case: str, companions: Companions) -> Path | None:
    name = stored.image_name.replace("\\", "/").rpartition("/")[2]
    named = find_below(stored.path.parent, name) if name else None
    return named or (companions.image_of([case]) if case else companions.only_image())


def _drop_given_points(named: Named) -> None:
    """Where raters were all given the same points to find in the other image, only that counts."""
    cases: dict[str, list[Entry]] = defaultdict(list)
    for entry in named.entries:
        cases[entry.case].append(entry)
    given = {
        case
        for case, (first, *others) in cases.items()
        if others
        and (first.side or "fixed" in case.casefold())
        and all(
            np.array_equal(
                np.sort(first.stored.coordinates, 0), np.sort(other.stored.coordinates, 0), True
            )
            for other in others
        )
    }
    if given and len(given) < len(cases):
        named.entries = [entry for entry in named.entries if entry.case not in given]
        named.how += " Lists that all raters were given, and did not place, are left out."
