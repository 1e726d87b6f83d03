"""The coordinator's key: what each opaque ID stands for, and how the study was drawn."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from annotationqc.errors import InputError
from annotationqc.study.documents import read_document, write_document

COORDINATOR_FOLDER = "coordinator"
RATERS_FOLDER = "raters"
KEY_FILE = "key.json"
_KIND = "annotationqc-study-key"


@dataclass(frozen=True, kw_only=True)
class StudySettings:
    seed: int | None = None
    """None draws one, which the key records."""
    controls_per_flag: int = 2
    every_landmark: bool = False
    repeat_share: float = 0.2
    """The share of the landmarks that each rater sees a second time."""
    copy_images: bool = True
    """Otherwise a rater's folder holds hashes, by which the images are found."""

    def __post_init__(self) -> None:
        if self.controls_per_flag < 0:
            raise InputError("The number of controls for each flag cannot be negative.")
        if not 0 <= self.repeat_share <= 1:
            raise InputError(f"The share of repeats is from 0 to 1, not {self.repeat_share:g}.")


@dataclass(frozen=True, kw_only=True)
class StudyLandmark:
    case: str
    patient: str
    number: int
    label: str
    fixed: list[float]
    moving: list[float]
    item_hash: str
    group: str
    """One of likely, unsure, control, or unscored (in a case too small to screen)."""
    kind: str
    score: float | None
    overridden: bool
    case_flagged: bool
    probability: float
    """Its chance of being drawn for the study."""


@dataclass(frozen=True)
class Showing:
    """One place in a rater's order."""

    id: str
    landmark: int
    """An index into the key's landmarks."""
    repeat: bool


@dataclass(frozen=True, kw_only=True)
class Key:
    study: str
    created: str
    version: str
    settings: StudySettings
    landmarks: list[StudyLandmark]
    orders: dict[str, list[Showing]]
    """By rater."""
    folders: dict[str, str]
    """Each rater's folder, within RATERS_FOLDER."""
    sources: dict[str, dict[str, str]]
    """By case, the path and SHA-256 of each file that its landmarks came from."""
    population: dict[str, int]
    """The "cases" and "landmarks" that the study was drawn from."""
    notes: list[str]


def write_key(path: Path, key: Key) -> None:
    write_document(path, _KIND, asdict(key))


def read_key(path: Path) -> Key:
    stored: dict[str, Any] = read_document(path, _KIND)
    stored["settings"] = StudySettings(**stored["settings"])
    stored["landmarks"] = [StudyLandmark(**landmark) for landmark in stored["landmarks"]]
    stored["orders"] = {
        rater: [Showing(**showing) for showing in order]
        for rater, order in stored["orders"].items()
    }
    return Key(**stored)
