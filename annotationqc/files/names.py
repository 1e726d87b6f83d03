"""Users' names: which of them are one, and as names of files that are valid on any system."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Mapping

_FORBIDDEN = re.compile(
    r'[\0-\x1f%<>:"/\\|?*]|^\.|^~(?=\$)|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d) *(\.|$)).',
    re.IGNORECASE,
)
# A name may have 255 bytes, and endings are added to it. Windows' whole path may have 260.
_MAX_BYTES = 100


class Spellings(dict[str, str]):
    """Gives the first spelling of a name that was typed in several ways, as `Müller`, `MÜLLER.`."""

    def __init__(self) -> None:
        self._firsts: dict[str, str] = {}

    def __missing__(self, name: str) -> str:
        words = unicodedata.normalize("NFKC", name).casefold().split()
        self[name] = self._firsts.setdefault(" ".join(words).rstrip(".") or name, name)
        return self[name]


def safe_name(name: str) -> str:
    """What some system forbids is escaped as in an address, so different names stay different."""
    escaped = _FORBIDDEN.sub(lambda found: f"%{ord(found[0]):02X}", name) or "_"
    encoded = escaped.encode(errors="replace")
    if len(encoded) <= _MAX_BYTES:
        return escaped
    start = encoded[: _MAX_BYTES - 9].decode(errors="ignore")
    return f"{start}-{hashlib.sha256(encoded).hexdigest()[:8]}"


def safe_names(names: Iterable[str] | Mapping[str, str]) -> dict[str, str]:
    """A `safe_name` for each, distinct even where letter case and accents' encoding are ignored.

    A mapping gives the spelling to start from for each name.
    """
    safe: dict[str, str] = {}
    taken: set[str] = set()
    for name in dict.fromkeys(names):
        candidate = base = safe_name(names[name] if isinstance(names, Mapping) else name)
        copies = 1
        while (key := unicodedata.normalize("NFC", candidate).casefold()) in taken:
            copies += 1
            candidate = f"{base} ({copies})"
        taken.add(key)
        safe[name] = candidate
    return safe
