"""File names that differ only by a rater's prefix or suffix are one case."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from annotationqc.agreement.reading.formats import MAP_SUFFIXES
from annotationqc.files.folders import stem_of, suffix_of

_SEPARATOR = r"[_\-. ]"
_GLEASON2019_SUFFIX = re.compile(r"_classimg_nonconvex$", re.IGNORECASE)


def case_names(stems: Mapping[str, Sequence[str]]) -> tuple[dict[str, dict[str, str]], list[str]]:
    """For each rater, the case of each stem; and notes on what was taken off.

    A part is taken off only if that makes more files match, and keeps a rater's files apart.
    """
    names = {
        rater: {stem: _GLEASON2019_SUFFIX.sub("", stem) for stem in own}
        for rater, own in stems.items()
    }
    choices = {rater: _choices(rater, own) for rater, own in names.items()}
    # A rater's reading is supported by every other rater who has a reading with the same names.
    offered: dict[str, set[str]] = defaultdict(set)
    for rater, readings in choices.items():
        for reading in readings:
            for name in reading.values():
                offered[_key(name)].add(rater)
    notes = []
    for rater, readings in choices.items():
        best = max(readings, key=lambda r: sum(len(offered[_key(n)]) - 1 for n in r.values()))
        if changed := [stem for stem, name in best.items() if name != names[rater][stem]]:
            notes.append(f"{rater}: names such as {changed[0]} were read as {best[changed[0]]}.")
        names[rater] = best
    spelled: dict[str, str] = {}
    for own in names.values():
        own.update({stem: spelled.setdefault(_key(name), name) for stem, name in own.items()})
    return names, notes


def _key(name: str) -> str:
    """macOS spells accents in file names differently from other systems."""
    return unicodedata.normalize("NFC", name).casefold()


def _choices(rater: str, names: Mapping[str, str]) -> list[dict[str, str]]:
    """The names as they are, then with ever more of their shared start or end taken off."""
    prefixes = _shared_parts(rater, list(names.values()))
    suffixes = [s[::-1] for s in _shared_parts(rater[::-1], [n[::-1] for n in names.values()])]
    affixes = sorted(((p, s) for p in prefixes for s in suffixes), key=lambda a: len(a[0] + a[1]))
    readings = [
        {stem: name.removeprefix(prefix).removesuffix(suffix) for stem, name in names.items()}
        for prefix, suffix in affixes
    ]
    # What tells a lone file's case from others may be any part of its name: numbers must stay.
    lone = len(names) == 1
    return [
        reading
        for index, reading in enumerate(readings)
        if index == 0
        or (
            all(reading.values())
            and len(set(map(_key, reading.values()))) == len(names)
            and (not lone or any(map(str.isdigit, "".join(reading.values()))))
        )
    ]


def _shared_parts(rater: str, names: list[str]) -> list[str]:
    """Whole words that most of the names start with, or the rater's own name."""
    starts = Counter(
        name[: mark.end()] for name in names for mark in list(re.finditer(_SEPARATOR, name))[:4]
    )
    parts = [part for part, count in starts.items() if count > len(names) / 2]
    if len(names) == 1:
        parts = [part for part in parts if _may_name_rater(part, rater)]
    if os.path.commonprefix(names).casefold().startswith(rater.casefold()):
        parts.append(names[0][: len(rater)])
    return ["", *parts]


def _may_name_rater(part: str, rater: str) -> bool:
    """`_1stHO` may be observer1's; `_002` is more likely a case."""
    numbers = re.findall(r"\d+", part)
    return set(numbers) <= set(re.findall(r"\d+", rater)) and any(map(str.isalpha, part))


def match_images(cases: Sequence[str], files: Sequence[Path]) -> dict[str, Path]:
    """Each case's image: the file with its name, give or take a shared prefix or suffix."""
    by_stem = {stem_of(file): file for file in files if suffix_of(file) in MAP_SUFFIXES}
    if not by_stem:
        return {}
    names, _ = case_names({"maps": cases, "images": list(by_stem)})
    by_name = {name: by_stem[stem] for stem, name in names["images"].items()}
    return {case: by_name[name] for case, name in names["maps"].items() if name in by_name}
