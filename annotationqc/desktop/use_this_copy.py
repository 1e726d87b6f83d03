"""Run as a script by each module: makes `annotationqc` mean the copy that this file is part of.

Otherwise a copy that pip installed in Slicer could win, with other numbers or other formats.
"""

import importlib.util
import sys
from pathlib import Path

own_init = Path(__file__).resolve().parents[1] / "__init__.py"
loaded_init = getattr(sys.modules.get("annotationqc"), "__file__", None)

if loaded_init is None or Path(loaded_init).resolve() != own_init:
    for name in [name for name in sys.modules if name.partition(".")[0] == "annotationqc"]:
        del sys.modules[name]
    spec = importlib.util.spec_from_file_location("annotationqc", own_init)
    assert spec is not None and spec.loader is not None
    sys.modules["annotationqc"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["annotationqc"])
