"""Result files out. Each appears whole or not at all."""

import csv
import errno
import hashlib
import io
import json
import math
import os
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime, timezone
from pathlib import Path

import numpy as np

from annotationqc.errors import InputError
from annotationqc.files.folders import suffix_of

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_WINDOWS_FOLDER_LENGTH = 247


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` in one step once it is complete."""
    # Writers choose the format by the ending.
    partial = path.with_name(f".{os.getpid()}-{threading.get_ident()}.partial{suffix_of(path)}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            with partial.open("r+b") as file:
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise cannot_write(path, error) from error


def cannot_write(path: Path, error: OSError) -> InputError:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        cause = "the disk is full. Free some space, or choose another disk."
    elif isinstance(error, PermissionError):
        cause = "it is protected, or open in a program such as Excel. Close it there."
    elif _too_long(error):
        cause = "its path is too long for this system. Choose a folder with a shorter path."
    else:
        cause = f"{error.strerror or error}."
    return InputError(f"{path}: cannot be written: {cause}")


def _too_long(error: OSError) -> bool:
    """Windows, unless long paths are switched on, says that such a path was not found."""
    over = os.name == "nt" and len(str(error.filename)) > _WINDOWS_FOLDER_LENGTH
    return error.errno == errno.ENAMETOOLONG or (over and error.errno == errno.ENOENT)


def refuse_overwriting(targets: Iterable[Path], inputs: Iterable[Path | None]) -> None:
    """Raise InputError if a file to be written is an input, under whatever name or link."""
    existing = {_identity(path) for path in targets} - {None}
    for path in inputs if existing else ():
        if path and _identity(path) in existing:
            raise InputError(f"{path}: is an input, and would be overwritten. Write elsewhere.")


def _identity(path: Path) -> tuple[int, int] | Path | None:
    try:
        status = path.stat()
    except OSError:
        return None
    # Some network drives number no files.
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


def write_json(path: Path, content: object) -> None:
    write_text(path, json.dumps(content, indent=2, ensure_ascii=False, default=str) + "\n")


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    """Write a table in which None and NaN are empty, and text is never taken for a formula."""
    text = io.StringIO()
    writer = csv.DictWriter(text, columns)
    writer.writerow({column: cell_text(column) for column in columns})
    writer.writerows({column: cell_text(value) for column, value in row.items()} for row in rows)
    write_text(path, text.getvalue())


def cell_text(value: object) -> str:
    if isinstance(value, (float, np.floating)):
        return "" if math.isnan(value) else repr(float(value))
    if isinstance(value, (bool, np.bool_)):
        return "true" if value else "false"
    if isinstance(value, str) and value.startswith(FORMULA_STARTS):
        return "'" + value
    return "" if value is None else str(value)


def file_hash(path: Path) -> str:
    """SHA-256 of the file, in hexadecimal."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.hexdigest()


def now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="milliseconds")
