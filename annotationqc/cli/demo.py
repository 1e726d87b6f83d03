"""`annotationqc demo`: generate the synthetic samples, and run `screen` and `agree` on them."""

import argparse
from pathlib import Path

from annotationqc.cli.main import run_command
from annotationqc.samples.gleason import ALGORITHM, write_gleason_sample
from annotationqc.samples.mr_us import PLANTED_ERRORS, write_mr_us_sample


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("annotationqc-demo"),
        metavar="DIR",
        help="for the samples and their results (default: %(default)s)",
    )


def run(arguments: argparse.Namespace) -> None:
    out = arguments.out
    planted = " and ".join(map(str, PLANTED_ERRORS))
    print(f"A synthetic MR/US case, in which landmarks {planted} were moved on purpose.")
    _show_and_run("screen", write_mr_us_sample(out / "synthetic-mr-us"), "--out", out / "landmarks")
    print("\nA synthetic Gleason cohort, with an outlying expert and an unclosed contour.")
    cohort = write_gleason_sample(out / "synthetic-gleason")
    _show_and_run(
        "agree", cohort, "--gleason", "--algorithm", ALGORITHM, "--out", out / "agreement"
    )
    print("\nOpen these in a browser:")
    for name in ("landmarks", "agreement"):
        print(f"  {(out / name / 'report.html').resolve()}")


def _show_and_run(*words: str | Path) -> None:
    print("$ annotationqc", *words)
    run_command([str(word) for word in words])
