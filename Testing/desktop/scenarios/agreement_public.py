"""BCSS and KiTS, with only the packages that Slicer ships."""

import numpy as np
import pytest
import qt
import slicer
import user
from agreement_panel import (
    analyse,
    assert_kappas_equal,
    assert_linked,
    column,
    fresh_panel,
    go_to,
    index_in_the_middle,
    middles_and_scales,
    open_folder,
    run_command,
    shown,
    titles,
)
from landmark_panel import assert_fits_the_window, read_rows, sign_in, write_results
from PIL import Image


@pytest.fixture
def data(shared_data):
    return shared_data / "segmentations"


def test_bcss_is_named_rated_and_compared(data, workspace):
    panel = fresh_panel()
    open_folder(panel, data / "bcss")
    user.screenshot("bcss-found")
    assert column(panel.opener.ui.raterTable, 1) == ["10", "3", "2", "5", "2", "2"]
    assert "Cases: 10, of which 10 have an image" in panel.opener.ui.foundText.plainText
    analyse(panel)
    image = panel.display.views.widgets[0].sliceLogic().GetBackgroundLayer().GetVolumeNode()
    path = data / "bcss" / "images" / f"{panel.review.case_name}.png"
    assert np.array_equal(slicer.util.arrayFromVolume(image)[0], Image.open(path).convert("RGB"))

    go_to(panel, "open")
    labels = panel.opener.ui.labelTable
    user.click_cell(labels, column(labels, 0).index("1"), 1)
    user.press(*"tumour", "Return")

    def pick_red(dialog):
        dialog.currentColor = qt.QColor(200, 0, 0)
        dialog.accept()

    user.answering(lambda: user.click_cell(labels, column(labels, 0).index("1"), 2), pick_red)
    user.screenshot("bcss-labels")
    go_to(panel, "cases")
    assert "tumour" in panel.display.ui.legendLabel.text
    colours = panel.display.views.overlays.volumes[0].GetDisplayNode().GetColorNode()
    assert colours.GetLookupTable().GetTableValue(1) == pytest.approx((200 / 255, 0, 0, 1))

    (workspace / "ratings").mkdir()
    sign_in(panel, "Rater A", workspace / "ratings")
    user.press("n", "m", "2")
    user.click(panel.cases.ui.excludeButton)
    user.screenshot("bcss-cases")
    assert titles(panel)[1].endswith("(excluded)")
    first, second = middles_and_scales(panel)[:, 3]
    assert first == pytest.approx(second, rel=0.02), (
        "the views were resized, and must keep one zoom"
    )
    assert_fits_the_window()

    go_to(panel, "compare")
    user.screenshot("bcss-compare")
    assert panel.compare.ui.installButton.visible
    user.answering(lambda: user.click(panel.compare.ui.installButton), user.decline)
    assert "needs scikit-learn" in panel.compare.ui.summaryText.plainText
    go_to(panel, "findings")
    user.screenshot("bcss-no-findings")


def test_kits_is_shown_in_every_plane(data, workspace):
    panel = fresh_panel()
    open_folder(panel, data / "kits")
    analyse(panel)
    controls = panel.display.ui
    for plane, normal in enumerate([(0, 0, 1), (0, 1, 0), (1, 0, 0)]):
        user.choose(controls.planeBox, plane)
        user.screenshot(f"kits-{plane}")
        user.press("d")
        assert_linked(panel)
        i, j, k = index_in_the_middle(panel)
        on_this_slice = np.take(shown(panel, 4), *{2: (k, 0), 1: (j, 1), 0: (i, 2)}[plane])
        assert on_this_slice.any()
        for widget in panel.display.views.widgets[:5]:
            matrix = slicer.util.arrayFromVTKMatrix(widget.mrmlSliceNode().GetSliceToRAS())
            assert np.abs(matrix[:3, 2]) == pytest.approx(normal)
    user.choose(controls.planeBox, 0)
    before, number = middles_and_scales(panel)[0], controls.sliceSlider.value
    user.scroll(panel.display.views.widgets[2].sliceView(), 2)
    assert_linked(panel)
    assert abs(controls.sliceSlider.value - number) == 2
    assert middles_and_scales(panel)[0, 2] != before[2]
    assert_fits_the_window()

    run_command("agree", data / "kits", "--out", workspace / "kits")
    go_to(panel, "compare")
    assert_kappas_equal(panel, workspace / "kits")
    go_to(panel, "export")
    consensus = shown(panel, 3).copy()
    user.click(panel.export.ui.editButton)
    editor = slicer.util.getModuleWidget("SegmentEditor").editor
    node, volume = editor.segmentationNode(), editor.sourceVolumeNode()
    segment = node.GetSegmentation().GetSegmentIdBySegmentName("Label 2")
    tumour = slicer.util.arrayFromSegmentBinaryLabelmap(node, segment, volume)
    assert np.array_equal(tumour > 0, consensus == 2)


def test_names_ratings_and_decisions_are_there_after_a_restart(data, workspace):
    panel = fresh_panel()
    open_folder(panel, data / "bcss")
    analyse(panel)
    assert "excluded earlier" in panel.message.text
    assert "tumour" in panel.display.ui.legendLabel.text
    [(case, rater)] = panel.review.settings.excluded
    user.choose(panel.cases.ui.caseBox, panel.review.listed_cases().index(case))
    assert column(panel.cases.ui.mapTable, 3)[1] == "2"

    out = workspace / "bcss"
    out.mkdir()
    go_to(panel, "export")
    write_results(panel, panel.export.ui.saveButton, out)
    for name, key in (("excluded", "rater"), ("decisions", "rater"), ("ratings", "item")):
        assert [(row["case"], row[key]) for row in read_rows(out / f"{name}.csv")] == [
            (case, rater)
        ]
    go_to(panel, "compare")
    assert_kappas_equal(panel, out)
