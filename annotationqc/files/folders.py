"""What a folder holds, as its owner sees it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from annotationqc.errors import InputError

MAX_DEPTH = 16
MAX_ENTRIES = 200_000
_CLUTTER = ("__macosx", "thumbs.db", "desktop.ini")
_DOUBLE_SUFFIXES = (".nii.gz", ".mnc.gz", ".mrk.json", ".seg.nrrd", ".ome.tif", ".ome.tiff")


def natural_key(name: object) -> tuple[list[str | int], str]:
    """Sorts Case2 before Case10, in any letter case."""
    parts = re.split(r"([0-9]{1,100})", str(name).casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], str(name)


def suffix_of(path: Path) -> str:
    """In lower case, and whole: `.nii.gz`."""
    name = path.name.lower()
    return next((end for end in _DOUBLE_SUFFIXES if name.endswith(end)), path.suffix.lower())


def stem_of(path: Path) -> str:
    return path.name[: len(path.name) - len(suffix_of(path))]


def list_folder(folder: Path) -> list[Path]:
    """Files and folders in natural order, without hidden ones or a spreadsheet's lock files."""
    try:
        entries = [
            entry
            for entry in folder.iterdir()
            if not entry.name.startswith((".", "~$")) and entry.name.lower() not in _CLUTTER
        ]
    except OSError as error:
        raise InputError(f"{folder}: cannot be read ({error.strerror}).") from error
    return sorted(entries, key=lambda entry: natural_key(entry.name))


def files_below(folder: Path) -> list[Path]:
    """Every file at any depth. A folder that links lead to twice is listed once."""
    files = []
    for file in _walk(folder, 0, set()):
        files.append(file)
        if len(files) > MAX_ENTRIES:
            raise InputError(f"{folder}: holds more than the limit of {MAX_ENTRIES:,} files.")
    return files


def find_below(folder: Path, *names: str) -> Path | None:
    """`folder/names[0]/names[1]...` in any letter case, if it exists."""
    for name in names:
        try:
            found = [entry for entry in os.listdir(folder) if entry.lower() == name.lower()]  # noqa: PTH208
        except OSError:
            return None
        if not found:
            return None
        folder /= name if name in found else min(found)
    return folder


def _walk(folder: Path, depth: int, seen: set[Path]) -> Iterator[Path]:
    if folder.resolve() in seen:
        return
    if depth > MAX_DEPTH:
        raise InputError(f"{folder}: nested deeper than the limit of {MAX_DEPTH} folders.")
    seen.add(folder.resolve())
    for entry in list_folder(folder):
        if entry.is_dir():
            yield from _walk(entry, depth + 1, seen)
        elif entry.is_file():
            yield entry
