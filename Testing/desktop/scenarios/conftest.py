import os
from pathlib import Path

import pytest
import slicer
import user

LEVEL_COLUMN = 2
SERIOUS = ("Warning", "Error", "Critical", "Fatal")


@pytest.fixture(scope="session")
def workspace():
    """A folder that outlasts a restart of Slicer."""
    return Path(os.environ["SCENARIO_WORKSPACE"])


@pytest.fixture(autouse=True)
def nothing_is_logged_as_a_warning_or_error():
    log = slicer.app.errorLogModel()
    user.settle()
    log.clear()
    yield
    user.settle()
    entries = range(log.logEntryCount())
    serious = [row for row in entries if log.index(row, LEVEL_COLUMN).data() in SERIOUS]
    assert [log.logEntryDescription(row) for row in serious] == []
