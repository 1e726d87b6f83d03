"""Where the open dataset came from."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from annotationqc.landmarks.options import ReadOptions
from annotationqc.landmarks.pairs import Unreadable


@dataclass(frozen=True)
class FileSource:
    paths: Sequence[Path]
    options: ReadOptions
    unreadable: Sequence[Unreadable]
