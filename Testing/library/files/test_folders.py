import pytest

from annotationqc.errors import InputError
from annotationqc.files.folders import MAX_DEPTH, files_below, find_below


def test_files_come_in_natural_order_without_clutter(tmp_path):
    for name in ["Case10/a", "case2/a", "case2/._a", ".DS_Store", "__MACOSX/a", "~$b.csv"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert files_below(tmp_path) == [tmp_path / "case2/a", tmp_path / "Case10/a"]
    assert find_below(tmp_path, "CASE10", "A") == tmp_path / "Case10/a"
    assert find_below(tmp_path, "Case3", "a") is None


def test_a_link_back_to_the_folder_is_not_followed_for_ever(tmp_path):
    (tmp_path / "a").touch()
    (tmp_path / "loop").symlink_to(tmp_path)
    assert files_below(tmp_path) == [tmp_path / "a"]


def test_nesting_past_the_limit_is_refused(tmp_path):
    tmp_path.joinpath(*"d" * (MAX_DEPTH + 1)).mkdir(parents=True)
    with pytest.raises(InputError, match="nested deeper"):
        files_below(tmp_path)
