"""File names that differ only by a rater's prefix or suffix are one case."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import islice, product
from pathlib import Path

from annotationqc.agreement.reading.formats import MAP_SUFFIXES
from annotationqc.files.folders import stem_of, suffix_of

_SEPARATOR = r"[_\-. ]"
_GLEASON2019_SUFFIX = re.compile(r"_classimg_nonconvex$", re.IGNORECASE)
_NUMBERED_RATER = re.compile(
    r"\d+(st|nd|rd|th)"
    r"|(?<![a-z])(r|e|gt|obs|ann|seg|mask|label|manual|rater|reader|expert|observer|annotator"
    r"|annotation|segmentation|pathologist|radiologist|doctor|user)[_\- ]?\d+"
    r"|_0000$"  # nnU-Net's first channel
)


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
    prefixes = _shared_parts(rater, list(names.values()), 1)
    suffixes = _shared_parts(rater, list(names.values()), -1)
    readings = []
    for prefix, suffix in sorted(product(prefixes, suffixes), key=lambda a: len("".join(a))):
        reading = {
            stem: name.removeprefix(prefix).removesuffix(suffix) for stem, name in names.items()
        }
        apart = all(reading.values()) and len(set(map(_key, reading.values()))) == len(names)
        # Every word of a lone file's name is shared: `case_a` and `case_b` are not one case.
        sure = (
            len(names) > 1
            or _key(rater) in _key(prefix + suffix)
            or any(map(str.isdigit, "".join(reading.values())))
        )
        if not prefix + suffix or (apart and sure):
            readings.append(reading)
    return readings


def _shared_parts(rater: str, names: list[str], direction: int) -> list[str]:
    """Whole words that most of the names start with or, with direction -1, end with."""
    parts = Counter(
        name[::direction][: mark.end()][::direction]
        for name in names
        for mark in islice(re.finditer(_SEPARATOR, name[::direction]), 4)
    )
    shared = [part for part, count in parts.items() if count > len(names) / 2]
    return ["", *(part for part in shared if _names_no_case(part, rater))]


def _names_no_case(part: str, rater: str) -> bool:
    """`_mask`, `_2ndHO` and `_reader3` may go; `slide002_` tells cases apart."""
    rest = _NUMBERED_RATER.sub("", _key(part).replace(_key(rater), "", not rater.isdigit()))
    return not any(map(str.isdigit, rest))


def match_images(cases: Sequence[str], files: Sequence[Path]) -> dict[str, Path]:
    """Each case's image: the file with its name, give or take a shared prefix or suffix."""
    by_stem = {stem_of(file): file for file in files if suffix_of(file) in MAP_SUFFIXES}
    if not by_stem:
        return {}
    names, _ = case_names({"maps": cases, "images": list(by_stem)})
    by_name = {name: by_stem[stem] for stem, name in names["images"].items()}
    return {case: by_name[name] for case, name in names["maps"].items() if name in by_name}
