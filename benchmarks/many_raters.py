"""How the cost of `annotationqc agree --no-report` grows with raters and labels.

Usage: python benchmarks/many_raters.py SCRATCH [OTHER]

The synthetic maps are written to SCRATCH. Every figure is the wall-clock time of a new process,
start-up included. OTHER is another checkout of the project, to be measured on the same maps. It is
stopped after five minutes on any one input.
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


def main(scratch, *others):
    def measured(name, cohort):
        folder = write_cohort(scratch / name, cohort)
        return [cost(checkout, folder, compiled) for checkout in (PROJECT, *others)]

    with tempfile.TemporaryDirectory() as compiled:
        measured("warm-up", cores(3, 2, 64, warped=True))
        for name, cohort in (
            ("squares of 52 pixels, shifted", shifted_squares(52)),
            ("squares of 52 pixels, 1% speckle", speckled_squares(0.01)),
            ("squares of 16 pixels, shifted", shifted_squares(16)),
        ):
            costs = (f"{seconds:.1f} s, {peak:.0f} MB" for seconds, peak in measured(name, cohort))
            print(f"30 raters, 100 labels, {name}:", " against ".join(costs), flush=True)
        for cases, side, warped in ((4, 128, False), (12, 256, False), (4, 512, True)):
            name = f"{cases} cases of {side} x {side}, {'warped' if warped else 'shifted'}"
            few, many = (measured(f"{name}, {n}", cores(n, cases, side, warped)) for n in (6, 60))
            costs = (
                f"{a:.1f} s to {b:.1f} s, {b / a:.1f} times, {peak:.0f} MB"
                for (a, _), (b, peak) in zip(few, many, strict=True)
            )
            print(f"6 to 60 raters, {name}:", " against ".join(costs), flush=True)


if __name__ == "__main__":
    main(*(Path(word).resolve() for word in sys.argv[1:]))
