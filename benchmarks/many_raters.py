"""How the cost of `annotationqc agree --no-report` grows with raters and labels.

Usage: python benchmarks/many_raters.py SCRATCH [OTHER]

The synthetic maps are written to SCRATCH. Times are of new processes by the wall clock, start-up
included: the median and the range of five runs. OTHER is another checkout of the project, to be
measured once on the same maps. It is stopped after five minutes on any one input.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from cohort_cost import AGREE, COSTS

PROJECT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(PROJECT / "Testing"))
from agreement_helpers import GRADES, simulated_raters, smooth_field, write_cohort  # noqa: E402

PATIENCE = 300
RUNS = 5


def rolled(truth, raters, most, random):
    shifts = random.integers(-most, most + 1, (raters, 2))
    return {f"rater{n}": np.roll(truth, by, (0, 1)) for n, by in enumerate(shifts)}


def squares(side, random):
    """512 x 512 pixels, with all of 100 labels."""
    count = -(-512 // side)
    labels = random.permutation(np.arange(count**2) % 100).astype(np.uint8)
    return labels.reshape(count, count).repeat(side, 0).repeat(side, 1)[:512, :512]


def shifted_squares(side):
    random = np.random.default_rng(0)
    return {"case0": rolled(squares(side, random), 30, 3, random)}


def speckled_squares(share):
    random = np.random.default_rng(0)
    truth = squares(52, random)
    wrong = random.random((30, *truth.shape)) < share
    maps = np.where(wrong, random.integers(0, 100, wrong.shape, np.uint8), truth)
    return {"case0": {f"rater{n}": labels for n, labels in enumerate(maps)}}


def cores(raters, cases, side, warped):
    """Smooth regions of Gleason's labels, which each rater shifts, or warps and regrades."""
    cohort = {}
    for case in range(cases):
        random = np.random.default_rng(case)
        field = smooth_field((side, side), 7 if warped else 4, random)
        truth = GRADES[np.digitize(field, (-0.4, 0, 0.5, 1.2))]
        drawn = (
            simulated_raters(truth, raters, case) if warped else rolled(truth, raters, 6, random)
        )
        cohort[f"case{case}"] = drawn
    return cohort


def cost(checkout, folder, compiled):
    """Seconds and peak megabytes, byte-compiled as an installed copy is."""
    out = folder.with_name(f"{folder.name}-out")
    shutil.rmtree(out, ignore_errors=True)
    script = "import sys, time" + AGREE + COSTS
    command = [sys.executable, "-c", script, folder, "--out", out, "--no-report"]
    settings = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": compiled}
    start = time.perf_counter()
    try:
        printed = subprocess.check_output(
            command, cwd=checkout, env=os.environ | settings, timeout=PATIENCE
        )
    except subprocess.TimeoutExpired:
        return np.inf, np.nan
    return time.perf_counter() - start, int(printed.split()[-1]) / 1024


def described(costs):
    times, peaks = costs.T
    spread = f" ({min(times):.1f} to {max(times):.1f})" * (len(times) > 1)
    return f"{np.median(times):.1f} s{spread}, {max(peaks):.0f} MB"


def main(scratch, *others):
    def measured(cohorts):
        """Each checkout's (cohorts, runs, costs). Cohorts take turns: a machine's speed drifts."""
        folders = [write_cohort(scratch / name, cohort) for name, cohort in cohorts.items()]
        for checkout, runs in ((PROJECT, RUNS), *((other, 1) for other in others)):
            turns = [[cost(checkout, folder, compiled) for folder in folders] for _ in range(runs)]
            yield checkout.name, np.swapaxes(turns, 0, 1)

    with tempfile.TemporaryDirectory() as compiled:
        list(measured({"warm-up": cores(3, 2, 64, warped=True)}))
        for name, cohort in (
            ("squares of 52 pixels, shifted", shifted_squares(52)),
            ("squares of 52 pixels, 1% speckle", speckled_squares(0.01)),
            ("squares of 16 pixels, shifted", shifted_squares(16)),
        ):
            for checkout, [costs] in measured({name: cohort}):
                print(f"{checkout}: 30 raters, 100 labels, {name}: {described(costs)}", flush=True)
        for cases, side, warped in ((4, 128, False), (12, 256, False), (4, 512, True)):
            name = f"{cases} cases of {side} x {side}, {'warped' if warped else 'shifted'}"
            cohorts = {f"{name}, {n}": cores(n, cases, side, warped) for n in (6, 60)}
            for checkout, (few, many) in measured(cohorts):
                ratio = np.median(many[:, 0]) / np.median(few[:, 0])
                both = f"{described(few)} to {described(many)}, {ratio:.1f} times"
                print(f"{checkout}: 6 to 60 raters, {name}: {both}", flush=True)


if __name__ == "__main__":
    main(*(Path(word).resolve() for word in sys.argv[1:]))
