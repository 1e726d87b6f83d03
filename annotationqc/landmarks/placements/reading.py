"""A folder of raters' lists, a manifest or one long table in; placements out."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from annotationqc.doubts import Doubt, Question
from annotationqc.errors import InputError
from annotationqc.images.grid import Grid
from annotationqc.images.reading import read_grid
from annotationqc.landmarks.lists import PointList, StoredList
from annotationqc.landmarks.options import ReadOptions
from annotationqc.landmarks.pairs import Unreadable
from annotationqc.landmarks.placements.derived import copied_lists, false_repeats, ready_made_means
from annotationqc.landmarks.placements.naming import Entry, Named, from_manifest, from_search
from annotationqc.landmarks.placements.placed import Placements, RaterList, join_lists
from annotationqc.landmarks.reading.datasets import merged, refusal
from annotationqc.landmarks.reading.frames import Side, place
from annotationqc.landmarks.reading.gathering import Shelf
from annotationqc.landmarks.reading.labels import match_labels
from annotationqc.landmarks.reading.manifest import find_manifest
from annotationqc.landmarks.reading.units import check_scales
from annotationqc.progress import Progress, no_progress
from annotationqc.wording import counted, listed

_DEFAULTS = ReadOptions()


def read_placements(
    paths: Sequence[Path | str] | Path | str,
    options: ReadOptions = _DEFAULTS,
    progress: Progress = no_progress,
    *,
    keep: Collection[str] = (),
) -> Placements:
    """Read several raters' placements of the same landmarks.

    Args:
        paths: Folders or files of raters' lists, a manifest, or one table of all placements.
        options: What the files do not say.
        progress: Called with (done, total, text).
        keep: Raters to read although their name or their points say that they are a mean.

    Returns:
        The placements, with how they were read, any doubts, and what was left out.

    Raises:
        InputError: They cannot be read. It is a Question, with choices, where an answer helps.
    """
    given = [Path(path) for path in ([paths] if isinstance(paths, str | Path) else paths)]
    if not given:
        raise InputError("Give a folder of raters' lists, a manifest or a table of placements.")
    shelf = Shelf()
    manifest = find_manifest(given[0]) if len(given) == 1 else None
    if manifest:
        named = from_manifest(manifest, options, shelf)
    else:
        named = from_search(given, options, shelf, progress, keep)
    entries = _comparable(named)
    placed = _placed(entries, named)
    entries = [entry for entry in entries if entry in placed]
    if not entries:
        raise refusal(named.unreadable)
    matched = match_labels([entry.stored for entry in entries])
    lists = [
        RaterList(
            entry.case,
            entry.rater,
            placed[entry][0],
            labels,
            entry.patient,
            placed[entry][1],
            entry.selection,
            entry.side,
            entry.options,
        )
        for entry, labels in zip(entries, matched.labels, strict=True)
    ]
    joined = join_lists(lists, str(given[0]))
    if not manifest and (means := ready_made_means(joined, keep)):
        reason = "By its points it is the mean of the others, and no rater's own."
        files = (each.stored.path for each in entries if each.rater in means)
        named.passed_over += [(file, reason) for file in dict.fromkeys(files)]
        named.how += f" Left out as the mean of the others: {listed(means)}."
        lists = [each for each in lists if each.rater not in means]
        joined = join_lists(lists, str(given[0]))
    doubts = [*named.doubts, *(d for each in lists for d in each.points.doubts)]
    doubts += _unmatched(lists) + copied_lists(joined) + false_repeats(joined)
    formats = listed(list(Counter(each.points.reading for each in lists)), 3)
    return replace(
        joined,
        names=matched.names,
        reading=f"{named.how} Lists: {formats}. Points are matched {matched.rule}.",
        doubts=merged(doubts),
        unreadable=tuple(named.unreadable),
        passed_over=tuple(named.passed_over),
    )


def _by_case(entries: Sequence[Entry]) -> list[list[Entry]]:
    cases: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        cases[entry.case].append(entry)
    return list(cases.values())


def _comparable(named: Named) -> list[Entry]:
    """Without labels, a list that is longer or shorter than the rest cannot be matched."""
    entries = []
    for group in _by_case(named.entries):
        counts = Counter(len(entry.stored.labels) for entry in group).most_common()
        tied = len(counts) > 1 and counts[0][1] == counts[1][1]
        for entry in group:
            count = len(entry.stored.labels)
            if _is_labelled(entry.stored) or (count == counts[0][0] and not tied):
                entries.append(entry)
                continue
            other = next(each for each, _ in counts if each != count)
            message = (
                f"{entry.stored.name}: has {count} points where another list of its case has "
                f"{other}, and no labels settle which belong together."
            )
            named.unreadable.append(Unreadable(entry.stored.path, message))
    return entries


def _is_labelled(stored: StoredList) -> bool:
    if len(stored.labels) == 1:
        return bool(stored.labels[0] and np.isfinite(stored.coordinates).any())
    return len(set(stored.labels)) > 1


def _placed(entries: Sequence[Entry], named: Named) -> dict[Entry, tuple[PointList, Path | None]]:
    """A question stops the reading, as its answer may concern a whole rater."""
    placed: dict[Entry, tuple[PointList, Path | None]] = {}
    grids: dict[Path, Grid] = {}
    if entries:
        check_scales([entry.stored for entry in entries], entries[0].options)
    for entry in entries:
        try:
            placed[entry] = _place(entry, grids, named)
        except Question:
            raise
        except InputError as error:
            named.unreadable.append(Unreadable(entry.stored.path, str(error)))
    return placed


def _place(entry: Entry, grids: dict[Path, Grid], named: Named) -> tuple[PointList, Path | None]:
    image, options = entry.image, entry.options
    if image and image not in grids:
        try:
            grids[image] = read_grid(image)
        except InputError as error:
            if not entry.image_guessed:
                raise
            named.passed_over.append((image, str(error)))
            image = None
    grid = grids[image] if image else None
    if entry.stored.frame and not options.frame:
        # A list in the wrong frame is a slip to be named, so it must reach the comparison.
        options = replace(options, accept_outside=True)
    (points,) = place([Side(entry.stored, grid, image)], options)
    if grid and 2 * grid.contains(points.points[points.placed]).sum() < points.placed.sum():
        doubt = "Most points of some lists lie outside the image of their case."
        remedy = "Check the lists' frame, or name the right images in a manifest."
        named.doubts += [Doubt(entry.case, doubt, remedy)] * (not entry.options.accept_outside)
    return points, image


def _unmatched(lists: Sequence[RaterList]) -> list[Doubt]:
    raters: dict[tuple[str, str], set[str]] = defaultdict(set)
    present: dict[str, set[str]] = defaultdict(set)
    everyone: dict[str, set[str]] = defaultdict(set)
    for each in lists:
        present[each.case].add(each.rater)
        for label in each.labels:
            raters[each.case, label].add(each.rater)
            everyone[label].add(each.rater)
    doubts = []
    for each in lists:
        name = each.points.name
        if bare := sum(
            bool(not a and b) for a, b in zip(each.labels, each.points.placed, strict=True)
        ):
            doubt = f"{counted(bare, 'point')} without a label went unused."
            doubts.append(Doubt(name, doubt, "Label them."))
        alone = [label for label in each.labels if label and len(raters[each.case, label]) == 1]
        odd = [label for label in alone if len(everyone[label]) == 1]
        if odd and len(present[each.case]) > 1:
            doubt = f"No other rater has the label {listed(odd, 5)}, so it is compared with none."
            doubts.append(Doubt(name, doubt, "If it is another spelling of a landmark, mend it."))
    return doubts
