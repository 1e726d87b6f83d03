"""`ratings.csv`, which both panels and a study's export write."""

from collections.abc import Iterable
from pathlib import Path

from annotationqc.files.results import write_csv
from annotationqc.study.journal import Rating

POSITION_COLUMNS = ("corrected_r", "corrected_a", "corrected_s")
COLUMNS = (
    *("rater", "patient", "case", "item", "rating", "status", "blinded", "repeat_of", "comment"),
    *("time", "seconds", "item_hash", *POSITION_COLUMNS, "corrected_in", "subject", "study"),
)


def rating_row(rating: Rating) -> dict[str, object]:
    row: dict[str, object] = {name: getattr(rating, name, None) for name in COLUMNS}
    return row | dict(zip(POSITION_COLUMNS, rating.corrected or (None,) * 3, strict=True))


def write_ratings(path: Path, ratings: Iterable[Rating]) -> None:
    write_csv(path, COLUMNS, map(rating_row, ratings))
