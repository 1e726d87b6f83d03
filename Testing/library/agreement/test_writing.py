import math
from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from annotationqc.agreement.tables import writing
from annotationqc.files.output import write_csv

TEXTS = st.text('a,"=-\n é', max_size=4)


@given(st.lists(st.tuples(TEXTS, st.integers(-5, 10**5), st.floats()), min_size=1), TEXTS)
def test_rows_given_as_columns_make_the_same_file_as_single_rows(tmp_path_factory, cells, name):
    folder = tmp_path_factory.mktemp("rows")
    texts, whole, shares = map(list, zip(*cells, strict=True))
    block = {"a": name, "b": texts, "c": np.array(whole), "d": np.array(shares), "e": True}
    single = {"a": None, "b": name, "c": np.uint16(3), "d": math.nan, "e": False}
    writing.write_rows(folder / "columns.csv", [block, single])
    rows = [dict(zip("abcde", (name, *row, True), strict=True)) for row in cells]
    write_csv(folder / "rows.csv", "abcde", [*rows, single])
    assert (folder / "columns.csv").read_bytes() == (folder / "rows.csv").read_bytes()


KINDS = (
    TEXTS,
    st.none(),
    st.booleans(),
    st.integers(-1, 2) | st.integers(),
    st.sampled_from([0.0, -0.0, 1.0]) | st.floats(),
    st.floats().map(np.float64),
)
COLUMNS = st.lists(st.sampled_from(KINDS), min_size=1, max_size=2).map(st.one_of)


@given(st.data(), st.lists(COLUMNS, min_size=2, max_size=4))
def test_single_rows_of_mixed_kinds_are_written_as_by_the_csv_module(tmp_path_factory, data, kinds):
    folder, columns = tmp_path_factory.mktemp("rows"), dict(zip("abcd", kinds, strict=False))
    rows = data.draw(st.lists(st.fixed_dictionaries(columns), min_size=1))
    rows = [{name: row[name] for name in columns} for row in rows]
    with patch.object(writing, "_ROWS_AT_ONCE", 3):
        writing.write_rows(folder / "columns.csv", rows)
    write_csv(folder / "rows.csv", list(columns), rows)
    assert (folder / "columns.csv").read_bytes() == (folder / "rows.csv").read_bytes()
