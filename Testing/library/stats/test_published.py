"""The coefficients against values that their authors and other programs print."""

import numpy as np
import pytest
from study_helpers import read_rows

from annotationqc.cli.main import main

OURS = {
    "percent agreement": ("raw_agreement", "none"),
    "Fleiss kappa": ("fleiss_kappa", "none"),
    "Fleiss kappa (Gwet's form for missing ratings)": ("fleiss_kappa", "none"),
    "Krippendorff alpha nominal": ("krippendorff_alpha", "none"),
    **{
        f"Krippendorff alpha {m}": ("krippendorff_alpha", m)
        for m in ("ordinal", "interval", "ratio")
    },
    "Gwet AC1": ("gwet_ac", "none"),
    **{f"Gwet AC2 {w}": ("gwet_ac", w) for w in ("linear", "quadratic")},
    "Cohen kappa": ("cohen_kappa", "none"),
    **{f"Cohen kappa {w}": ("cohen_kappa", w) for w in ("linear", "quadratic")},
    **{f"ICC({form},1)": (f"icc_{form}_1", "none") for form in (1, 2, 3)},
    **{f"ICC({form},4)": (f"icc_{form}_k", "none") for form in (1, 2, 3)},
}
NOT_OFFERED = ("Conger kappa", "Brennan-Prediger")


def as_ratings(path, folder):
    """Expand a table of counts, or two raters' contingency table, into one row an item."""
    if not path.stem.endswith(("_counts", "_table")):
        return path
    counts = np.array([list(row.values())[1:] for row in read_rows(path)], dtype=int)
    if path.stem.endswith("_counts"):
        items = [np.repeat(np.arange(len(row)), row) for row in counts]
    else:
        items = [cell for cell, count in np.ndenumerate(counts) for _ in range(count)]
    header = ",".join(["item", *(f"rater{n}" for n in range(len(items[0])))])
    rows = np.column_stack([np.arange(len(items)), np.array(items) + 1])
    np.savetxt(folder / path.name, rows, "%d", ",", header=header, comments="")
    return folder / path.name


def test_every_expected_value_is_matched_through_the_command(shared_data, tmp_path):
    checked = 0
    for row in read_rows(shared_data / "ratings" / "expected.csv"):
        if row["statistic"] in NOT_OFFERED or "standard error" in row["statistic"]:
            continue
        table = as_ratings(shared_data / "ratings" / row["file"], tmp_path)
        assert main(["reliability", str(table), "--out", str(tmp_path), "--no-report"]) == 0
        found = next(
            each
            for each in read_rows(tmp_path / "statistics.csv")
            if (each["statistic"], each["weighting"]) == OURS[row["statistic"]]
        )
        printed = row["recomputed"] or row["expected"]
        last_digit = 10.0 ** -len(printed.partition(".")[2])
        assert float(found["value"]) == pytest.approx(float(printed), abs=last_digit / 2), row
        checked += 1
    assert checked == 28
