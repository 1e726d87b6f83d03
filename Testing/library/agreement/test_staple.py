import numpy as np
import pytest
from agreement_helpers import (
    GRADES,
    UNDECIDED,
    real_cores,
    simpleitk_staple,
    simulated_raters,
    smooth_field,
)
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from annotationqc.agreement.consensus import staple_candidates, staple_cells, staple_fits
from annotationqc.agreement.consensus.staple import staple
from annotationqc.agreement.consensus.vote_table import PixelIndex, count_votes
from annotationqc.agreement.reading.cohort import find_cohort, read_case


def differences_from_simpleitk(maps):
    expected, _ = simpleitk_staple(maps)
    index = PixelIndex(maps)
    consensus = staple(index.table, like_simpleitk=True).consensus()
    decided = expected != UNDECIDED
    assert index.paint(consensus.tied)[~decided].all()
    return np.count_nonzero((index.paint(consensus.winners) != expected) & decided)


@given(
    raters=st.integers(2, 7),
    labels=st.sampled_from([(0, 1), (0, 1, 2, 3), (0, 1, 3, 4, 5), (1, 2, 4), (0, 7, 20)]),
    seed=st.integers(0, 999),
)
def test_labels_and_confusion_matrices_equal_simpleitks(raters, labels, seed):
    random = np.random.default_rng(seed)
    truth = random.choice(labels, (30, 30))
    maps = {}
    for rater in range(raters):
        wrong = random.random(truth.shape) < random.uniform(0.05, 0.4)
        maps[str(rater)] = np.where(wrong, random.choice(labels, truth.shape), truth).astype("u1")
    assert differences_from_simpleitk(maps) == 0
    oracle, fit = simpleitk_staple(maps)[1], staple(count_votes(maps), like_simpleitk=True)
    expected = np.reshape(oracle.GetConfusionMatrix(0), (-1, max(labels) + 1))
    assert fit.confusions[0] == pytest.approx(expected[np.ix_(labels, labels)], abs=1e-4)
    assert fit.probabilities().sum(axis=0) == pytest.approx(1)


@pytest.mark.parametrize("raters", [2, 3, 8])
def test_many_labels_that_are_seldom_confused_equal_simpleitks(raters):
    random = np.random.default_rng(raters)
    truth = random.integers(0, 40, (8, 8), "u1").repeat(8, 0).repeat(8, 1)
    maps = {str(r): np.roll(truth, random.integers(-2, 3, 2), (0, 1)) for r in range(raters)}
    assert differences_from_simpleitk(maps) == 0


@pytest.mark.parametrize(("name", "cases"), [("lidc", 36), ("bcss", 10), ("kits", 1)])
def test_real_cases_equal_simpleitks_also_with_a_rater_left_out(shared_data, name, cases):
    cohort = find_cohort(shared_data / "segmentations" / name)
    smallest = sorted(
        cohort.cases, key=lambda case: min(f.stat().st_size for f in case.files.values())
    )
    for case in smallest[:cases]:
        maps = read_case(case, cohort.scheme).maps
        assert differences_from_simpleitk(maps) == 0
        if len(maps) > 2:
            assert differences_from_simpleitk(dict(list(maps.items())[1:])) == 0


def test_a_simulated_core_of_six_raters_equals_simpleitks(shared_data):
    maps = simulated_raters(np.asarray(Image.open(real_cores(shared_data)[0]))[::8, ::8])
    assert len(count_votes(maps).counts) >= 1000
    assert differences_from_simpleitk(maps) == 0


def noisy_maps(raters, labels, seed):
    random = np.random.default_rng(seed)
    truth = random.choice(labels, (30, 30))
    wrong = random.random((raters, 30, 30)) < random.uniform(0.05, 0.5, (raters, 1, 1))
    stack = np.where(wrong, random.choice(labels, wrong.shape), truth).astype("u1")
    return {str(rater): labels for rater, labels in enumerate(stack)}


def staple_pixel_by_pixel(maps, size):
    """The documented method, written out plainly. Returns (pixels, labels) probabilities."""
    given = np.eye(size)[np.reshape(list(maps.values()), (len(maps), -1))]
    support = given.sum(axis=0)
    truth = support == support.max(axis=1, keepdims=True)
    theta = np.einsum("rpd,pt->rdt", given, truth / truth.sum(axis=1, keepdims=True))
    theta /= theta.sum(axis=2, keepdims=True)
    settled = False
    while True:
        truth = support.sum(axis=0) * np.einsum("rpd,rdt->rpt", given, theta).prod(axis=0)
        truth /= truth.sum(axis=1, keepdims=True)
        if settled:
            return truth
        before, theta = theta, np.einsum("rpd,pt->rdt", given, truth) / truth.sum(axis=0)
        settled = np.abs(theta - before).max() < 1e-5


@pytest.mark.parametrize(("raters", "size"), [(3, 3), (4, 2), (4, 5), (6, 12), (20, 4)])
def test_a_tie_is_shared_among_its_labels_at_the_start(raters, size):
    maps = noisy_maps(raters, range(size), seed=raters)
    index = PixelIndex(maps)
    found = [index.paint(chances).ravel() for chances in staple(index.table).probabilities()]
    assert np.transpose(found) == pytest.approx(staple_pixel_by_pixel(maps, size), abs=1e-7)


@pytest.mark.parametrize("seed", range(3))
def test_many_raters_each_left_out_equal_the_plain_method(monkeypatch, seed):
    """Their labels compete along edges, where most rivals are dropped and some come back."""
    monkeypatch.setattr(staple_cells, "_LEAST_TO_GROUP", 0)
    monkeypatch.setattr(staple_cells, "_SHARE_TO_GROUP", 0)
    monkeypatch.setattr(staple_fits, "_WORTH_A_THREAD", 1)
    field = smooth_field((40, 40), 5, np.random.default_rng(seed))
    drawn = simulated_raters(GRADES[np.digitize(field, (-0.4, 0, 0.5, 1))], 24, seed)
    maps = {rater: np.searchsorted(GRADES, labels) for rater, labels in drawn.items()}
    index = PixelIndex(maps)
    fits = list(staple_fits.StapleFits(index.table, False, False).fit(range(len(maps)), 2000))
    for left_out, fit in list(zip(maps, fits, strict=True))[::6]:
        others = {rater: labels for rater, labels in maps.items() if rater != left_out}
        expected = staple_pixel_by_pixel(others, len(GRADES)).argmax(axis=1)
        assert np.array_equal(index.paint(fit.consensus.winners).ravel(), expected)


@given(raters=st.integers(2, 5), values=st.permutations([0, 1, 2, 7]), seed=st.integers(0, 999))
def test_renumbering_the_labels_changes_no_decided_pixel(raters, values, seed):
    maps, values = noisy_maps(raters, range(4), seed), np.array(values)
    results = []
    for index in (PixelIndex(maps), PixelIndex({r: values[m] for r, m in maps.items()})):
        consensus = staple(index.table, max_iterations=50).consensus()
        results.append((index.paint(consensus.winners), index.paint(consensus.tied)))
    (first, tied), (second, also_tied) = results
    assert np.array_equal(tied, also_tied) and np.array_equal(values[first][~tied], second[~tied])


def test_two_raters_are_tied_wherever_they_differ_and_get_a_label_that_one_drew():
    maps = noisy_maps(2, range(5), seed=0)
    index = PixelIndex(maps)
    consensus = staple(index.table).consensus()
    assert np.array_equal(index.paint(consensus.tied), maps["0"] != maps["1"])
    assert np.array_equal(index.paint(consensus.winners), np.minimum(*maps.values()))


@given(
    raters=st.integers(4, 6),
    confined=st.booleans(),
    like_simpleitk=st.booleans(),
    pixels=st.sampled_from([12, 200]),
    seed=st.integers(0, 999),
)
def test_fits_made_together_equal_fits_made_alone(raters, confined, like_simpleitk, pixels, seed):
    maps = noisy_maps(raters, (0, 0, 0, 1, 2, 5), seed)
    table = count_votes({rater: labels.ravel()[:pixels] for rater, labels in maps.items()})
    together = staple_fits.StapleFits(table, confined, like_simpleitk).fit(range(raters), 25)
    for left_out, fit in zip(table.raters, together, strict=True):
        others = table.among([rater for rater in table.raters if rater != left_out])
        alone = staple(others, confined=confined, like_simpleitk=like_simpleitk, max_iterations=25)
        assert np.array_equal(fit.consensus.winners, alone.consensus().winners)
        assert np.array_equal(fit.consensus.tied, alone.consensus().tied)


@pytest.mark.parametrize(
    ("module", "name", "value"),
    [
        (staple_fits, "_HOPELESS", 0),
        (staple_cells, "_VALUES_AT_ONCE", 999),
        (staple_candidates, "_VALUES_AT_ONCE", 999),
        (staple_candidates, "_MOST_KEPT", 0),
    ],
)
def test_dropping_too_much_or_having_little_memory_changes_nothing(
    monkeypatch, module, name, value
):
    table = count_votes(noisy_maps(5, range(4), seed=3))
    expected = staple(table)
    monkeypatch.setattr(module, name, value)
    assert staple(table).confusions == pytest.approx(expected.confusions, abs=1e-9)


def test_confined_staple_does_not_depend_on_the_amount_of_background():
    random = np.random.default_rng(1)
    core = {
        r: (random.random(400) < share).astype("u1")
        for r, share in zip("abc", (0.9, 0.5, 0.3), strict=True)
    }
    padded = {rater: np.pad(labels, (0, 50_000)) for rater, labels in core.items()}
    small, large = (staple(count_votes(maps), confined=True) for maps in (core, padded))
    assert large.confusions == pytest.approx(small.confusions)
    assert large.consensus().winners[0] == 0
    assert staple(count_votes(padded)).confusions != pytest.approx(small.confusions, abs=0.05)


def test_staple_says_when_it_did_not_converge():
    table = count_votes({"a": [0, 1, 1, 0, 1], "b": [0, 1, 0, 0, 1], "c": [1, 1, 1, 0, 0]})
    assert staple(table).converged
    assert not staple(table, max_iterations=1).consensus().converged


@pytest.mark.parametrize("confined", [False, True])
def test_empty_maps_give_an_empty_consensus(confined):
    fit = staple(count_votes({"a": [0, 0], "b": [0, 0]}), confined=confined)
    assert fit.consensus().winners == [0] and not fit.consensus().tied.any()
    assert fit.probabilities() == 1


def test_what_staple_cannot_decide_is_a_counted_tie_and_no_new_label():
    consensus = staple(count_votes({"a": [3, 3, 5], "b": [3, 5, 5]})).consensus()
    assert consensus.winners.tolist() == [3, 3, 5]
    assert consensus.tied.tolist() == [False, True, False]


def test_thirty_raters_and_a_hundred_labels_recover_the_truth():
    random = np.random.default_rng(0)
    truth = random.integers(0, 100, 5000)
    noise = (
        np.where(random.random(5000) < 0.4, random.integers(0, 100, 5000), truth) for _ in range(30)
    )
    index = PixelIndex({str(rater): labels for rater, labels in enumerate(noise)})
    assert np.array_equal(index.paint(staple(index.table).consensus().winners), truth)
