"""Regenerate docs/images from the desktop tests, which need Slicer, Xvfb and xdotool.

Every picture is of the synthetic samples. The tutorials say which pictures they want.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

DOCS = Path(__file__).resolve().parent
TESTS = "sample or curator or study"


def main() -> None:
    pages = " ".join(page.read_text(encoding="utf-8") for page in DOCS.glob("*.md"))
    with tempfile.TemporaryDirectory() as shots:
        command = [sys.executable, DOCS.parent / "run.py", "test", "Testing/desktop", "-k", TESTS]
        subprocess.run(command, env={**os.environ, "SCREENSHOTS": shots}, check=True)
        for name in set(re.findall(r"\(images/(\S+\.png)\)", pages)):
            shutil.copyfile(Path(shots, name), DOCS / "images" / name)


if __name__ == "__main__":
    main()
