"""Text files in."""

import json
from pathlib import Path
from typing import Any

from annotationqc.errors import InputError

MAX_TEXT_BYTES = 64 * 2**20
MAX_JSON_CONTAINERS = 5_000_000


def read_text(path: Path, max_bytes: int = MAX_TEXT_BYTES, newline: str | None = None) -> str:
    """The file as text, with any byte-order mark dropped and line ends as `open` gives them."""
    try:
        if path.stat().st_size > max_bytes:
            raise InputError(f"{path}: larger than the limit of {max_bytes // 2**20} MB.")
        with path.open(encoding="utf-8-sig", newline=newline) as file:
            return file.read()
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path}: not UTF-8 text. Save it as UTF-8 (in a spreadsheet: 'CSV UTF-8')."
        ) from error
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from error


def read_json(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> Any:
    text = read_text(path, max_bytes)
    # An empty list or object takes some twenty times its text in memory.
    if text.count("{") + text.count("[") > MAX_JSON_CONTAINERS:
        raise InputError(f"{path}: has more than the limit of {MAX_JSON_CONTAINERS:,} JSON items.")
    try:
        return json.loads(text)
    except RecursionError as error:
        raise InputError(f"{path}: its JSON is nested too deeply.") from error
    except ValueError as error:
        raise InputError(f"{path}: not valid JSON ({error}). Is the file cut off?") from error
