import numpy as np
import pytest

from benchmarks.interval_coverage import SCENARIOS, coverage, truth_of

SCENARIO = SCENARIOS["3-9 landmarks a patient"]


@pytest.fixture(scope="module")
def truth():
    return truth_of(SCENARIO, patients=10_000)


@pytest.mark.parametrize("patients", [10, 22])
def test_95_percent_intervals_cover_about_95_percent(truth, patients):
    found = coverage(SCENARIO, truth, patients, studies=200)
    main = [value for name, value in found.items() if not name.startswith(("share", "within"))]
    assert min(main) >= 0.89
    assert 0.93 <= np.mean(main) <= 0.97
