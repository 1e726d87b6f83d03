"""A table that lists cases or raters' lists, one a row, with paths relative to itself."""

import contextlib
from dataclasses import replace
from pathlib import Path
from typing import Any

from annotationqc.errors import InputError
from annotationqc.files.folders import find_below, stem_of, suffix_of
from annotationqc.files.names import Spellings
from annotationqc.files.numbers import finite_number
from annotationqc.files.tables import Row, Table, read_table
from annotationqc.landmarks.options import RatersLists, ReadOptions
from annotationqc.landmarks.reading.case_files import CaseFiles, SideFiles
from annotationqc.landmarks.reading.formats.by_suffix import LANDMARK_SUFFIXES
from annotationqc.landmarks.reading.published import as_published

LIST_COLUMNS = ("landmarks", "pairs", "tag", "file", "path")
RATER_COLUMNS = ("rater", "observer", "reader", "annotator")
_FIXED = ("fixed", "fixed_landmarks", "fixed_points")
_MOVING = ("moving", "moving_landmarks", "moving_points")
_SPREADSHEETS = (".csv", ".tsv", ".xlsx")
_WORDS = ("frame", "pair_by", "unit")
_NAMES = ("case_by", "rater_by", "label_column")
_PEEK = 2**14


def find_manifest(path: Path) -> Table | None:
    """The manifest that this file is, or that this folder holds."""
    file = find_below(path, "manifest.csv") if path.is_dir() else path
    if file is None or suffix_of(file) not in _SPREADSHEETS:
        return None
    with contextlib.suppress(InputError, OSError):
        if suffix_of(file) != ".xlsx":
            with file.open("rb") as opened:
                start = opened.read(_PEEK).replace(b"\0", b"").lower()
            if not any(suffix.encode() in start for suffix in LANDMARK_SUFFIXES):
                return None  # Spares reading a long table of points twice.
        table = read_table(file, header=None)
        cells = (
            table.cell(row, *_FIXED) or table.cell(row, *LIST_COLUMNS) for row in table.rows[:20]
        )
        names_lists = any(suffix_of(Path(cell)) in LANDMARK_SUFFIXES for cell in cells)
        # A table of points may say which file each came from.
        if names_lists and table.column("x", "r", "l", "fixed_x", "fixed_r") is None:
            return table
    return None


def read_manifest(table: Table) -> list[CaseFiles]:
    lines: dict[str, int] = {}
    for row in table.rows:
        name = table.cell(row, "case")
        if name and lines.setdefault(name.casefold(), row.line) != row.line:
            if table.column(*RATER_COLUMNS) is not None:
                raise RatersLists(f"{table.path}: names several raters' lists of one image.")
            raise InputError(
                f"{table.where(row)}: the case '{name}' is on line {lines[name.casefold()]} too."
            )
    patients = Spellings()
    return [_case(table, row, patients[table.cell(row, "patient")]) for row in table.rows]


def listed_file(table: Table, row: Row, *names: str) -> Path | None:
    """A copy from another system may spell the path in another case, or its accents otherwise."""
    path = table.file(row, *names)
    if path is None or path.exists() or not path.is_relative_to(table.path.parent):
        return path
    return find_below(table.path.parent, *path.relative_to(table.path.parent).parts) or path


def row_options(table: Table, row: Row) -> ReadOptions:
    spacing = _spacing(table, row)
    base, missing = table.cell(row, "index_base"), table.column("missing_value")
    values: dict[str, Any] = {name: table.cell(row, name).lower() or None for name in _WORDS}
    values |= {name: table.cell(row, name) or None for name in _NAMES}
    if missing is not None and row.cells[missing]:
        values["missing_value"] = table.number(row, missing)
    if dimensions := table.cell(row, "dimensions"):
        values["dimensions"] = {"2": 2, "3": 3}.get(dimensions[0], dimensions)
    try:
        return ReadOptions(
            spacing=spacing,
            index_base=_index_base(base) if base else None,
            fixed_image=listed_file(table, row, "fixed_image"),
            moving_image=listed_file(table, row, "moving_image"),
            accept_outside=table.cell(row, "accept_outside").lower() in ("true", "yes", "1"),
            **values,
        )
    except InputError as error:
        raise InputError(f"{table.where(row)}: {error}") from error


def option_cells(options: ReadOptions) -> dict[str, object]:
    """What `row_options` reads, but for the images."""
    names = (*_WORDS, "index_base", *_NAMES, "missing_value", "dimensions")
    return {name: getattr(options, name) for name in names} | {
        "spacing": options.spacing and " ".join(map(repr, map(float, options.spacing))),
        "accept_outside": options.accept_outside or None,
    }


def _case(table: Table, row: Row, patient: str) -> CaseFiles:
    paired, fixed, moving = (
        listed_file(table, row, *names) for names in (LIST_COLUMNS, _FIXED, _MOVING)
    )
    points: tuple[Path, ...]
    if paired and not fixed and not moving:
        points = (paired,)
    elif fixed and moving and not paired:
        points = (fixed, moving)
    else:
        raise InputError(
            f"{table.where(row)}: fill in either 'landmarks', or 'fixed' and 'moving'."
        )
    options = row_options(table, row)
    case = CaseFiles(table.cell(row, "case") or stem_of(points[0]), points, options=options)
    # A layout may know further images in the frame of the one that is named.
    known = as_published(case) if paired else case
    sides = [
        SideFiles(
            table.cell(row, f"{name}_title"),
            side.images
            if image and image.resolve() in [each.path.resolve() for each in side.images]
            else (),
            listed_file(table, row, f"{name}_grid"),
        )
        for name, side, image in (
            ("fixed", known.fixed, options.fixed_image),
            ("moving", known.moving, options.moving_image),
        )
    ]
    return replace(
        case,
        fixed=sides[0],
        moving=sides[1],
        patient=patient,
        image_pair=table.cell(row, "image_pair"),
        selections=tuple(
            table.cell(row, f"{name}_select") or table.cell(row, "select")
            for name in ("fixed", "moving")
        ),
    )


def _index_base(text: str) -> int:
    digit = text.replace(",", ".").removesuffix(".0")
    if digit not in ("0", "1"):
        raise InputError(f"The index base is 0 or 1, not '{text}'.")
    return int(digit)


def _spacing(table: Table, row: Row) -> tuple[float, float, float] | None:
    columns = [table.column(f"spacing_{axis}") for axis in "xyz"]
    if any(column is not None and row.cells[column] for column in columns):
        if None in columns:
            raise InputError(f"{table.path}: needs all of spacing_x, spacing_y and spacing_z.")
        x, y, z = (table.number(row, column) for column in columns if column is not None)
        return x, y, z
    if not (text := table.cell(row, "spacing")):
        return None
    words = text.lower().replace("x", " ").replace("×", " ").split()
    try:
        x, y, z = (finite_number(word.strip(",;").replace(",", ".")) for word in words)
    except ValueError as error:
        raise InputError(
            f"{table.where(row)}: the spacing '{text}' is not three numbers, such as 0.97 0.97 2.5."
        ) from error
    return x, y, z
