from dataclasses import replace

import numpy as np
import pytest
from image_helpers import SIZE, SLIDING, judged, moved, sliding_scene, texture, volume, with_voxels
from scipy import ndimage
from screening_helpers import scores, screened

from annotationqc.images.grid import Grid, Image
from annotationqc.landmarks.screening.screen import rescreen

SLIP = 7


@pytest.fixture(scope="module")
def slipped():
    fixed, moving, *images = sliding_scene()
    return judged(fixed, moved(moving, SLIP, [3, 0, -2]), *images)


def test_a_slip_is_flagged_with_its_place_and_sliding_tissue_is_cleared(slipped):
    geometry = screened(slipped.case.pairs.fixed, slipped.case.pairs.moving)
    assert geometry.rows("likely") == [SLIDING, SLIP]
    assert slipped.images_fit.fits
    assert slipped.rows("likely", "unsure") == [SLIP]
    assert scores(slipped) == pytest.approx(scores(geometry))
    slip, sliding = slipped.landmarks[SLIP], slipped.landmarks[SLIDING]
    assert np.linalg.norm(slip.suggested - sliding_scene()[1][SLIP]) < 1
    assert slip.reason.startswith("The images match better 3.")
    assert sliding.cleared
    assert sliding.suggested is None
    assert sliding.reason.startswith("Cleared by the images")


def test_rescreening_keeps_the_evidence_and_a_taken_suggestion_stands(slipped):
    pairs = slipped.case.pairs
    assert rescreen(slipped, pairs).landmarks == slipped.landmarks
    taken = moved(pairs.moving, SLIP, slipped.landmarks[SLIP].suggested - pairs.moving[SLIP])
    after = rescreen(slipped, replace(pairs, moving=taken))
    assert after.rows("likely", "unsure") == []
    assert after.landmarks[SLIDING].cleared
    elsewhere = rescreen(slipped, replace(pairs, moving=moved(pairs.moving, SLIDING, 1)))
    assert elsewhere.landmarks[SLIDING].images is None
    assert elsewhere.landmarks[SLIDING].flagged


def test_evidence_serves_across_modalities():
    fixed, moving, before, after = sliding_scene()
    folded = with_voxels(after, 50 + np.abs(after.voxels - 500))
    result = judged(fixed, moved(moving, SLIP, [3, 0, -2]), before, folded)
    assert np.linalg.norm(result.landmarks[SLIP].suggested - moving[SLIP]) < 1


def test_images_that_are_only_faintly_alike_clear_no_flag_and_leave_geometry_its_say():
    fixed, moving, before, after = sliding_scene()
    faint = with_voxels(after, after.voxels + 2.5 * texture(5))
    sliding = judged(fixed, moving, before, faint).landmarks[SLIDING]
    assert sliding.images.score < 2
    assert sliding.images.score < sliding.combined_score < sliding.score
    assert sliding.flagged and not sliding.cleared


def test_turning_the_moving_image_with_its_points_turns_the_suggestion(slipped):
    *_, before, after = sliding_scene()
    turn = np.array([[0, -1, 0, 5], [1, 0, 0, -9], [0, 0, 1, 2], [0, 0, 0, 1.0]])
    grid, pairs = replace(after.grid, ijk_to_ras=turn), slipped.case.pairs
    result = judged(pairs.fixed, grid.to_ras(pairs.moving), before, replace(after, grid=grid))
    expected = grid.to_ras(slipped.landmarks[SLIP].suggested)
    assert result.landmarks[SLIP].suggested == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("fill", [0, 500, np.nan])
def test_a_landmark_where_an_image_shows_nothing_is_left_to_geometry(fill):
    fixed, moving, before, after = sliding_scene()
    voxels = after.voxels.copy()
    voxels[16:48, :36, :36] = fill
    result = judged(fixed, moving, before, with_voxels(after, voxels))
    assert result.images_fit.fits
    assert result.landmarks[SLIDING] == screened(fixed, moving).landmarks[SLIDING]
    assert result.rows("likely", "unsure") == [SLIDING]


def test_images_with_nothing_in_common_change_nothing_and_raise_no_alarm():
    fixed, moving, before, _ = sliding_scene()
    result = judged(fixed, moving, before, volume(np.exp(texture(5) / 60)))
    assert result.images_fit.fits is None
    assert "too unlike" in result.images_fit.reason
    assert result.landmarks == screened(fixed, moving).landmarks


def test_colour_pictures_give_evidence_in_their_plane():
    grey = texture(2, (1, 200, 200))
    pictures = [
        Image(np.repeat(each[..., None] / 4, 3, -1).astype(np.uint8), Grid(grey.shape))
        for each in (grey, ndimage.shift(grey, (0, 4, 7), order=1, mode="reflect"))
    ]
    random = np.random.default_rng(0)
    fixed = -random.uniform(25, 170, (15, 2))
    moving = fixed - [7, 4] + random.normal(0, 0.4, fixed.shape)
    result = judged(fixed, moved(moving, 3, [5, 0]), *pictures, unit="px")
    assert result.rows("likely", "unsure") == [3]
    assert result.landmarks[3].suggested == pytest.approx([*moving[3], 0], abs=1)


FAULTS = {
    "index base": lambda f, m, a, b: (f, m + 1, a, b),
    "shifted by 9": lambda f, m, a, b: (f, m + np.array([0, 9, 0]), a, b),
    "exchanged": lambda f, m, a, b: (f, m, b, a),
    "mirrored": lambda f, m, a, b: (f, m, a, with_voxels(b, b.voxels[:, ::-1])),
    "spacing of the moving image": lambda f, m, a, b: (f, m, a, volume(b.voxels, (1, 1, 1.25))),
    "one header has a wrong spacing": lambda f, m, a, b: (
        *(f, m * [1, 1, 2.5]),
        *(a, volume(b.voxels, (1, 1, 2.5))),
    ),
    "another patient": lambda f, m, a, b: (f, m, a, volume(texture(9, (SIZE,) * 3))),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_fault_that_all_landmarks_share_is_named_and_gives_no_evidence(cause):
    result = judged(*FAULTS[cause](*sliding_scene()))
    assert result.images_fit.fits is False
    assert cause in str(result.images_fit)
    assert result.images_fit.remedy
    assert not any(found.images for found in result.landmarks)


def test_the_common_offset_leads_from_the_moving_points_to_their_anatomy():
    fixed, moving, *images = sliding_scene()
    fit = judged(fixed, moving + np.array([2, -3, 0]), *images).images_fit
    assert fit.offset == pytest.approx([-2, 3, 0], abs=0.5)
