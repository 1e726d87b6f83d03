"""A table that says which file is whose map of which case: read, and written for `inspect`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from annotationqc.agreement.reading.entries import Case, Entry, Layout
from annotationqc.errors import InputError
from annotationqc.files.names import Spellings
from annotationqc.files.tables import read_table

_FILE_COLUMNS = ("path", "file", "map", "mask", "segmentation")


def read_manifest(path: Path) -> Layout:
    table = read_table(path, required=("case", "rater"))
    if table.column(*_FILE_COLUMNS) is None:
        raise InputError(f"{path}: no column named path. A manifest has case, rater and path.")
    layout = Layout(path.parent)
    spelled = {name: Spellings() for name in ("case", "rater", "structure", "patient")}
    listed: dict[tuple[str, str], list[Entry]] = {}
    for row in table.rows:
        case, rater, structure, patient = (spelled[name][table.cell(row, name)] for name in spelled)
        file = table.file(row, *_FILE_COLUMNS)
        if not case or not rater or file is None:
            raise InputError(f"{table.where(row)}: the case, the rater or the path is empty.")
        if (segment := table.cell(row, "segment")) and not structure:
            raise InputError(f"{table.where(row)}: say which structure the segment {segment} is.")
        others = listed.setdefault((case, rater), [])
        if any(
            not (structure and other.structure) or (other.path, other.segment) == (file, segment)
            for other in others
        ):
            raise InputError(
                f"{table.where(row)}: a second map of {case} by {rater}. If each file holds one "
                "structure, name it in a column called structure."
            )
        others.append(Entry(case, rater, file, structure, segment))
        layout.entries.append(others[-1])
        if patient and layout.patients.setdefault(case, patient) != patient:
            raise InputError(
                f"{table.where(row)}: {case} already has patient {layout.patients[case]}."
            )
        for name, files in (("image", layout.images), ("region", layout.regions)):
            if found := table.file(row, name):
                files.setdefault(case, found)
        layout.labels_file = layout.labels_file or table.file(row, "label_table")
    if not any(entry.path.is_file() for entry in layout.entries):
        raise InputError(f"{path}: none of its maps exists. Paths are relative to the manifest.")
    return layout


def manifest_rows(cases: Sequence[Case], labels_file: Path | None) -> list[dict[str, object]]:
    """Without the columns that would be empty, but for `patient`, which a user may want to fill."""
    rows = list(_rows(cases, labels_file))
    filled = {"patient"} | {name for row in rows for name, cell in row.items() if cell}
    return [{name: cell for name, cell in row.items() if name in filled} for row in rows]


def _rows(cases: Sequence[Case], labels_file: Path | None) -> Iterator[dict[str, object]]:
    for case in cases:
        for rater in case.files:
            for part in case.parts_of(rater):
                yield {
                    "case": case.name,
                    "rater": rater,
                    "structure": part.structure,
                    "path": part.path,
                    "segment": part.segment,
                    "patient": case.patient,
                    "image": case.image,
                    "region": case.region,
                    "label_table": labels_file,
                }
