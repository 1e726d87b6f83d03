import subprocess
import sys

import pytest

SLICERS_PYTHON = "3.12"


@pytest.fixture
def with_optional_packages(slicer_executable, tmp_path):
    """What Slicer would install on first use, in a folder of its own. Ours may not fit it."""
    command = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile"]
    command += ["--python-version", SLICERS_PYTHON, "--only-binary", ":all:"]
    command += ["--target", tmp_path / "optional", "scikit-learn", "matplotlib", "Jinja2"]
    subprocess.run(command, check=True)
    return {"SCENARIO_OPTIONAL": str(tmp_path / "optional")}


def test_a_pathologist_works_through_the_sample(in_slicer, with_optional_packages):
    in_slicer("agreement_sample.py", environment=with_optional_packages)


def test_bcss_and_kits_across_a_restart(in_slicer, shared_data):
    in_slicer("agreement_public.py", "-k", "not after_a_restart")
    in_slicer("agreement_public.py", "-k", "after_a_restart")


def test_every_way_of_opening_maps_and_of_leaving(in_slicer):
    in_slicer("agreement_opening.py")
