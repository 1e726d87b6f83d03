"""What reading costs, against another checkout of the project.

Usage: python benchmarks/reading_against.py DATA OTHER [FOLDER_OF_MAPS...]

Each figure is the least CPU time of five new processes, which import the library, find what the
files hold and decode them all. Both checkouts are byte-compiled first, as an installed copy is.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

MAPS = """
cohort = qc.find_cohort(path)
for case in cohort.cases:
    sys.modules[qc.find_cohort.__module__].read_case(case, cohort.scheme)
"""
LANDMARKS = "qc.read_dataset([path])"
# No public function reads only the table.
RATINGS = """
from annotationqc.cli.main import main
assert main(["reliability", path, "--out", out, "--no-report"]) == 0
"""
INPUTS = {
    **dict.fromkeys((f"segmentations/{name}" for name in ("kits", "lidc", "chase", "bcss")), MAPS),
    **dict.fromkeys((f"landmarks/{name}" for name in ("resect", "dirlab", "learn2reg")), LANDMARKS),
    "ratings/holmquist1967_carcinoma.csv": RATINGS,
}


def seconds(checkout, script, path, scratch):
    start = "import sys, time, annotationqc as qc\npath, out = sys.argv[1:]\n"
    command = [sys.executable, "-c", f"{start}{script}\nprint(time.process_time())"]
    settings = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": scratch}
    settings |= {"PYTHONPATH": str(checkout), "OPENBLAS_NUM_THREADS": "1"}
    with tempfile.TemporaryDirectory() as out:
        printed = subprocess.check_output(
            [*command, path, out], cwd=checkout, env=os.environ | settings
        )
    return float(printed.split()[-1])


def main(data, other, *more):
    inputs = {data / name: script for name, script in INPUTS.items()} | dict.fromkeys(more, MAPS)
    checkouts = Path(__file__).resolve().parents[1], other
    with tempfile.TemporaryDirectory() as scratch:
        for path, script in inputs.items():
            runs = [[seconds(each, script, path, scratch) for each in checkouts] for _ in range(5)]
            ours, theirs = map(min, zip(*runs, strict=True))
            print(f"{path.name}: {ours:.2f} s against {theirs:.2f} s, {ours / theirs:.2f} times")


if __name__ == "__main__":
    main(*(Path(word).resolve() for word in sys.argv[1:]))
