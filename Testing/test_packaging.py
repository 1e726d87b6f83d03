import json
import re
from pathlib import Path

import pytest
from PIL import Image

import annotationqc

ROOT = Path(__file__).resolve().parents[1]


def listed_in(cmake_file):
    call = re.search(r"slicerMacroBuildScriptedModule\((.*?)\)", read(cmake_file), re.DOTALL)
    return {word for word in call[1].split() if "." in word}


def read(name):
    return (ROOT / name).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("cmake_file", "folder"),
    [
        ("Library.cmake", "annotationqc"),
        ("LandmarkQC/CMakeLists.txt", "LandmarkQC"),
        ("AnnotationAgreement/CMakeLists.txt", "AnnotationAgreement"),
    ],
)
def test_cmake_lists_every_file_and_no_other(cmake_file, folder):
    present = {
        path.relative_to((ROOT / cmake_file).parent).as_posix()
        for path in (ROOT / folder).rglob("[!.]*")
        if path.is_file() and path.suffix != ".pyc" and path.name != "CMakeLists.txt"
    }
    assert listed_in(cmake_file) == present


def test_the_modules_resources_do_not_collide_in_the_folder_that_they_share():
    first, second = (
        listed_in(f"{m}/CMakeLists.txt") for m in ("LandmarkQC", "AnnotationAgreement")
    )
    assert not first & second


def test_the_index_finds_the_name_and_the_pictures_that_it_is_promised():
    cmake = read("CMakeLists.txt")
    name = re.search(r"project\((\w+)\)", cmake)[1]
    assert json.loads(read(f"{name}.json"))["scm_url"].endswith(f"/Slicer{name}.git")
    links = dict(re.findall(r'set\(EXTENSION_(\w+) "(.*)"\)', cmake))
    icon, *screenshots = (
        ROOT / link.partition("/main/")[2]
        for link in f"{links['ICONURL']} {links['SCREENSHOTURLS']}".split()
    )
    with Image.open(icon) as picture:
        assert picture.size == (128, 128)
    assert screenshots
    assert all(path.suffix == ".png" and path.is_file() for path in screenshots)


def test_the_citation_gives_this_version():
    assert f"\nversion: {annotationqc.__version__}\n" in read("CITATION.cff")
