"""`annotationqc reliability`: agreement between the raters of any table."""

import argparse
from pathlib import Path

from annotationqc.cli.doubts import add_strict_argument, print_doubts
from annotationqc.cli.rating_input import add_input_arguments, options_from
from annotationqc.progress import command_progress
from annotationqc.report.estimates import estimate_text
from annotationqc.report.reliability_report import reasons, title
from annotationqc.workflows.reliability import measure_reliability


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "table",
        type=Path,
        metavar="TABLE",
        help="ratings in any usual layout, as CSV or .xlsx, or the manifest that `inspect` wrote",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="for the results")
    parser.add_argument("--no-report", action="store_true", help="skip report.html")
    add_strict_argument(parser)
    add_input_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    done = measure_reliability(
        arguments.table,
        arguments.out,
        options_from(arguments),
        strict=arguments.strict,
        report=not arguments.no_report,
        progress=command_progress,
    )
    table, main = done.table, done.primary
    print_doubts(table.doubts)
    print(table.summary)
    for what, why in table.passed_over:
        print(f"  Passed over. {what}: {why.rstrip('.')}.")
    print(table.reading)
    print(f"{title(main)}: {estimate_text(main.estimate)}\nFor comparison:")
    pair = [s for s in done.statistics if len(table.raters) == 2 and s.statistic == "cohen_kappa"]
    shown = [*(found for found in done.statistics if not found.a), *pair]
    for found in shown:
        if found is not main:
            print(f"  {title(found):<48}{estimate_text(found.estimate)}")
    if why := reasons(found.estimate for found in shown):
        print(why)
    print(*done.notes, f"Results are in {arguments.out}", sep="\n")
