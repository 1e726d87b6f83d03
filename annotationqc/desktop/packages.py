"""Installs what Slicer lacks on first use, if the user agrees."""

import importlib
import importlib.util
import subprocess
from collections.abc import Mapping

import slicer
from slicer.i18n import tr as _

REPORTS = {"matplotlib": "matplotlib", "jinja2": "Jinja2"}
RATER_MAP = {"sklearn": "scikit-learn"}


def missing(packages: Mapping[str, str]) -> list[str]:
    """Of packages given as {import name: pip name}, the pip names of those not installed."""
    importlib.invalidate_caches()
    return [name for module, name in packages.items() if not importlib.util.find_spec(module)]


def ensure(packages: Mapping[str, str], feature: str) -> bool:
    """Whether the packages are there, after offering to install them."""
    names = missing(packages)
    if not names:
        return True
    question = _(
        "{feature} needs {packages}. Download and install now? Everything else works without."
    ).format(feature=feature, packages=", ".join(names))
    if not slicer.util.confirmYesNoDisplay(question):
        return False
    try:
        with slicer.util.WaitCursor():
            slicer.util.pip_install(names)
    except subprocess.CalledProcessError:
        return False
    return not missing(packages)
