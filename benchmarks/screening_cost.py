"""The CPU time and memory of `annotationqc screen --no-report`, after imports.

python benchmarks/screening_cost.py [RESECT_FOLDER]
"""

import contextlib
import io
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "Testing"))

from screening_helpers import smooth_field, write_tag

from annotationqc.cli.main import main


def seconds(source, out):
    start = time.process_time()
    with contextlib.redirect_stdout(io.StringIO()):
        if main(["screen", str(source), "--out", str(out), "--no-report"]):
            sys.exit(2)
    return time.process_time() - start


def run(folder):
    for resect in sys.argv[1:]:
        seconds(resect, folder)  # Imports what reading needs.
        print(f"RESECT: {seconds(resect, folder):.2f} s (target: under 1 s)")
    warm_up, small, large = (
        write_tag(folder / f"{count}.tag", *smooth_field(count, size=250))
        for count in (20, 2_000, 20_000)
    )
    _, short, long = (seconds(source, folder) for source in (warm_up, small, large))
    print(
        f"2,000 pairs: {short:.1f} s. 20,000: {long:.1f} s, {long / short:.1f} times (at most 15)"
    )
    tracemalloc.start()
    seconds(large, folder)
    print(f"20,000 pairs: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB allocated at the peak")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        run(Path(scratch))
