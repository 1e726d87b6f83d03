"""AnnotationAgreement's panels and scene code, on the `annotationqc` that came with them."""

import runpy
from pathlib import Path

# The package is beside this folder once installed, and one level up in a checkout.
_folder = next(
    folder for folder in Path(__file__).resolve().parents if (folder / "annotationqc").is_dir()
)
runpy.run_path(str(_folder / "annotationqc" / "desktop" / "use_this_copy.py"))
