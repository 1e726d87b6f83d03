"""What the user chose for a cohort, so that opening it again takes no choosing again."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import qt

_FORMAT_VERSION = 1


@dataclass
class Choices:
    gleason: bool = False
    unmatched_raters: bool = False
    algorithms: list[str] = field(default_factory=list)
    names: list[tuple[int, str]] = field(default_factory=list)
    colours: list[tuple[int, list[int]]] = field(default_factory=list)


def path_key(path: Path) -> str:
    return hashlib.sha256(bytes(path.resolve())).hexdigest()[:16]


def recall(path: Path) -> Choices | None:
    text = qt.QSettings().value(_setting(path))
    return Choices(**json.loads(text)) if text else None


def remember(path: Path, choices: Choices) -> None:
    qt.QSettings().setValue(_setting(path), json.dumps(asdict(choices)))


def _setting(path: Path) -> str:
    return f"AnnotationQC/Cohorts{_FORMAT_VERSION}/{path_key(path)}"
