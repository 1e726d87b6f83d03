"""Widgets may import scene code, and scene code the library; never the other way."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
SOURCES = sorted(
    path.relative_to(ROOT)
    for folder in ("annotationqc", "LandmarkQC", "AnnotationAgreement")
    for path in (ROOT / folder).rglob("*.py")
)
LIBRARY, SCENE, WIDGETS = range(3)
OPTIONAL = {"matplotlib", "jinja2", "sklearn"}


def layer_of(parts):
    if {"desktop", "widgets", "qt", "ctk", "i18n", "util"} & set(parts[:2]) and parts[0] != "vtk":
        return WIDGETS
    return SCENE if {"scene", "slicer"} & set(parts[:2]) else LIBRARY


def imports_in(nodes):
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def tree_of(path):
    return ast.parse((ROOT / path).read_text(encoding="utf-8"))


def is_entry_file(path):
    return path.parts == (path.stem, path.name)


def test_layers_import_downwards_only():
    upwards = []
    for path in SOURCES:
        parts = path.parts if path.parts[0] == "annotationqc" else path.parts[1:]
        own = WIDGETS if is_entry_file(path) else layer_of(parts)
        for name in imports_in(ast.walk(tree_of(path))):
            of_a_module = name[0].endswith("Lib") and name[0] != parts[0]
            if layer_of(name) > own or (of_a_module and not name[0].startswith(path.parts[0])):
                upwards.append(f"{path} imports {'.'.join(name)}")
    assert upwards == []


def test_what_slicer_lacks_is_imported_only_where_it_is_used():
    eager = [
        str(path)
        for path in SOURCES
        if "report" not in path.parts
        and OPTIONAL & {name[0] for name in imports_in(tree_of(path).body)}
    ]
    assert eager == []


@pytest.mark.parametrize("path", list(filter(is_entry_file, SOURCES)), ids=str)
def test_slicer_starts_without_importing_our_packages(path):
    imported = {name[0] for name in imports_in(tree_of(path).body)}
    assert imported <= {"pathlib", "typing", "collections", "slicer", "vtk", "qt"}
