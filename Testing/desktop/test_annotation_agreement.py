import importlib.util
from pathlib import Path

import pytest

# What Slicer would install on first use, with what those need in turn.
OPTIONAL = "sklearn joblib threadpoolctl narwhals cloudpickle matplotlib mpl_toolkits contourpy"
OPTIONAL += " cycler dateutil six fontTools kiwisolver pyparsing packaging jinja2 markupsafe"


@pytest.fixture
def with_optional_packages(tmp_path):
    """An environment in which a scenario finds them, with nothing installed into Slicer."""
    folder = tmp_path / "optional"
    folder.mkdir()
    site = Path(importlib.util.find_spec("sklearn").origin).parents[1]
    for name in [*OPTIONAL.split(), "scikit_learn.libs"]:
        for source in filter(Path.exists, (site / name, site / f"{name}.py")):
            (folder / source.name).symlink_to(source)
    return {"SCENARIO_OPTIONAL": str(folder)}


def test_a_pathologist_works_through_the_sample(in_slicer, with_optional_packages):
    in_slicer("agreement_sample.py", environment=with_optional_packages)


def test_bcss_and_kits_across_a_restart(in_slicer, shared_data):
    in_slicer("agreement_public.py", "-k", "not after_a_restart")
    in_slicer("agreement_public.py", "-k", "after_a_restart")


def test_every_way_of_opening_maps_and_of_leaving(in_slicer):
    in_slicer("agreement_opening.py")
