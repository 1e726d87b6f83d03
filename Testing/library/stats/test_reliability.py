import math
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats import inter_rater

from annotationqc.errors import InputError
from annotationqc.stats.intervals import Estimate, as_share, estimates, ratio
from annotationqc.stats.kappa import cohen_kappa
from annotationqc.stats.reliability import reliability

SCALE = [1, 2, 3, 4]
seeds = st.integers(0, 2**32)


def ratings_from(seed, items=30, missing=0.0):
    random = np.random.default_rng(seed)
    values = (random.integers(1, 5, (items, 1)) + random.integers(-1, 2, (items, 3))).clip(1, 4)
    return np.where(random.random(values.shape) < missing, np.nan, values)


def measured(ratings, scale=SCALE, **options):
    found = reliability(ratings, "abc"[: np.shape(ratings)[1]], scale, **options)
    return {(each.statistic, each.weighting, each.a + each.b): each.estimate for each in found}


@given(seeds)
def test_kappas_equal_scikit_learns_and_statsmodels(seed):
    ratings = ratings_from(seed)
    found = measured(ratings)
    for weighting in (None, "linear", "quadratic"):
        expected = cohen_kappa_score(ratings[:, 0], ratings[:, 2], labels=SCALE, weights=weighting)
        assert found["cohen_kappa", weighting or "none", "ac"].value == pytest.approx(expected)
    votes = inter_rater.aggregate_raters(ratings)[0]
    assert found["fleiss_kappa", "none", ""].value == pytest.approx(inter_rater.fleiss_kappa(votes))


@pytest.mark.parametrize("scale", [[6, 7, 8, 9, 10], [6, 7, 10]])
def test_unused_categories_keep_their_place_on_the_scale(scale):
    found = measured(np.transpose([[6, 7, 10, 10, 6, 7], [6, 10, 7, 10, 7, 7]]), scale)
    assert found["cohen_kappa", "quadratic", "ab"].value == pytest.approx(0.412, abs=5e-4)


def test_the_interval_is_the_jackknife_of_leaving_out_each_patient():
    ratings, patients = ratings_from(1, 60, missing=0.15), np.arange(60) ** 2 % 23
    run = partial(measured, patients=patients.tolist())
    left_out = [measured(ratings[patients != patient]) for patient in set(patients)]
    count = len(left_out)
    for name, estimate in run(ratings).items():
        if not name[2]:
            error = np.std([each[name].value for each in left_out]) * math.sqrt(count - 1)
            assert estimate.low == pytest.approx(
                estimate.value - stats.t.ppf(0.975, count - 1) * error
            )


def test_iccs_with_missing_ratings_recover_the_variances():
    random = np.random.default_rng(0)
    offsets = np.array([-1.0, 0.0, 1.0])
    values = 1e6 + random.normal(0, 2, (20_000, 1)) + offsets + random.normal(0, 1, (20_000, 3))
    values[random.random(values.shape) < [0.1, 0.3, 0.5]] = np.nan
    found = measured(values, None)
    assert found["icc_3_1", "none", ""].value == pytest.approx(4 / 5, abs=0.01)
    assert found["icc_2_1", "none", ""].value == pytest.approx(4 / 6, abs=0.03)


@given(seeds)
def test_the_order_of_items_and_raters_and_empty_rows_change_nothing(seed):
    ratings = ratings_from(seed, missing=0.2)
    before = measured(ratings)
    after = measured(np.vstack([ratings[::-1, ::-1], np.full((3, 3), np.nan)]))
    for name, estimate in before.items():
        if not name[2]:
            expected = pytest.approx((estimate.value, estimate.low, estimate.n), nan_ok=True)
            assert (after[name].value, after[name].low, after[name].n) == expected


@given(st.lists(st.lists(st.sampled_from([1, 4, math.nan]), min_size=3, max_size=3), min_size=1))
def test_whatever_is_missing_has_a_reason(ratings):
    for estimate in measured(ratings).values():
        assert bool(estimate.reason) != (estimate.low <= estimate.value <= estimate.high)
        assert math.isnan(estimate.value) or estimate.value <= 1 + 1e-9


def test_one_category_leaves_kappa_undefined_beside_the_raw_agreement():
    found = measured(np.full((12, 2), 3))
    assert found["raw_agreement", "none", ""].value == 1
    assert "every resample is the same" in found["raw_agreement", "none", ""].reason
    assert math.isnan(found["cohen_kappa", "none", "ab"].value)
    assert "one category" in found["fleiss_kappa", "none", ""].reason


def test_many_items_of_few_patients_get_no_interval():
    estimate = measured(ratings_from(0, 90), patients=list(range(9)) * 10)["gwet_ac", "none", ""]
    assert (estimate.n, math.isnan(estimate.low)) == (90, True)
    assert "fewer than 10 patients (9)" in estimate.reason


def test_each_of_a_stack_of_kappas_resamples_only_its_own_patients():
    tables = np.random.default_rng(0).integers(1, 9, (15, 2, 3, 3))
    tables[11:, 1] = 0
    stacked, (alone,) = estimates(tables, cohen_kappa), estimates(tables[:11, 1:], cohen_kappa)
    assert (stacked[0].n, stacked[1].n) == (15, 11)
    assert stacked[1].low == pytest.approx(alone.low)


def test_an_interval_stays_within_its_limits():
    (share,) = estimates([[[1, 1]]] * 11 + [[[0, 1]]], ratio, limits=(0, 1))
    assert share.low < share.value < share.high == 1


def test_a_binomial_margin_gives_wilsons_interval():
    margin = stats.norm.ppf(0.975) * math.sqrt(0.1 * 0.9 / 30)
    found = as_share(Estimate(0.1, 0.1 - margin, 0.1 + margin))
    expected = stats.binomtest(3, 30).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(expected)


def test_a_rating_off_the_scale_is_refused():
    with pytest.raises(InputError, match="5 is not on the scale"):
        measured([[1, 5]])
