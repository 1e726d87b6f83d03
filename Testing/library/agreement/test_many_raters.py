"""The shortcuts that many raters need give what the plain computation gives."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from agreement_helpers import analysis_of, noisy_cohort, write_cohort
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import confusion_matrix

from annotationqc.agreement.consensus import fused_case, whole_structures
from annotationqc.agreement.consensus.vote_cache import load_votes, save_case
from annotationqc.agreement.consensus.vote_table import VoteTable
from annotationqc.agreement.measures import confusions
from annotationqc.agreement.measures.analysis import Analysis
from annotationqc.cli.main import main


@pytest.mark.parametrize(("raters", "labels"), [(13, (0, 7)), (8, (0, 1, 900)), (7, range(6))])
def test_confusions_counted_by_groups_of_raters_equal_scikit_learns(monkeypatch, raters, labels):
    monkeypatch.setattr(confusions, "_COMBINATIONS_PER_CELL", 1)
    random = np.random.default_rng(raters)
    maps = {f"r{n}": random.choice(labels, (40, 40)).astype(np.uint16) for n in range(raters)}
    analysis, pairs = analysis_of({"case": maps}), list(permutations(maps, 2))
    analysis.sums.prepare(pairs)
    for a, b in pairs:
        expected = confusion_matrix(maps[a].ravel(), maps[b].ravel())
        assert np.array_equal(analysis.sums.confusion(a, b), expected)


@pytest.mark.parametrize("chosen", [[0, 1, 2, 3, 4], [0, 1, 2, 3], [3, 1, 2, 0], [0, 1, 2, 4]])
@given(seed=st.integers(0, 999), most=st.sampled_from([9, 2**20, 2**24, 2**40]))
def test_shared_pixels_are_exact_however_many_they_are(chosen, seed, most):
    random = np.random.default_rng(seed)
    votes, counts = random.integers(0, 3, (4, 60), np.uint16), random.integers(1, most, 60)
    drew = np.vstack([votes == 1, (votes[1:] == 1).sum(axis=0) > 1]).astype(np.int64)
    drew, sides = drew[chosen], [tuple([*"abcd", "bcd"][n]) for n in chosen]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(whole_structures, "_VALUES_AT_ONCE", 100)
        found = whole_structures.shared_pixels(VoteTable(tuple("abcd"), votes, counts), 1, sides)
    assert np.array_equal(found, (drew * counts) @ drew.T)


@pytest.mark.parametrize("change", [{}, {"confined": True}, {"merges": ((0, 1),)}])
def test_kept_estimates_equal_staple_fitted_alone(change):
    for case in analysis_of(noisy_cohort(), **change).cases.values():
        fit, kept = case.fit(), case.confusions()
        found = np.zeros_like(fit.confusions)
        places = np.searchsorted(fit.classes, [kept["given"], kept["true"]])
        found[kept["rater"], places[0], places[1]] = kept["probability"]
        assert found == pytest.approx(fit.confusions, abs=1e-12)


def test_estimates_do_not_depend_on_what_earlier_settings_have_kept():
    first, excluded = analysis_of(noisy_cohort()), frozenset({("case3", "a")})
    first.cases["case3"].consensus("staple")
    again = Analysis(first.votes, replace(first.settings, excluded=excluded))
    fresh = analysis_of(noisy_cohort(), excluded=excluded)
    assert np.array_equal(again.cases["case3"].confusions(), fresh.cases["case3"].confusions())


def test_a_cache_without_estimates_gains_them_and_then_needs_no_fit(tmp_path, monkeypatch):
    maps, out = write_cohort(tmp_path / "maps", noisy_cohort()), tmp_path / "out"

    def estimates():
        assert main(["agree", str(maps), "--out", str(out), "--no-report"]) == 0
        return (out / "staple.csv").read_bytes()

    expected, votes = estimates(), load_votes(out)
    for key, case in zip(votes.keys, votes.cases, strict=True):
        save_case(out, key, replace(case, confusions={}))
    assert estimates() == expected
    monkeypatch.delattr(fused_case, "StapleFits")
    assert estimates() == expected
