"""One sitting with the synthetic cohort. The tests run in order, and share the panel."""

import os
import sys

import numpy as np
import pytest
import slicer
import user
from agreement_panel import (
    assert_kappas_equal,
    assert_linked,
    captions,
    column,
    fresh_panel,
    go_to,
    index_in_the_middle,
    middles_and_scales,
    run_command,
    shown,
    titles,
)
from landmark_panel import assert_fits_the_window, read_rows, sign_in, write_results
from PIL import Image

if optional := os.environ.get("SCENARIO_OPTIONAL"):
    sys.path.append(optional)
    os.environ["PYTHONPATH"] += os.pathsep + optional


@pytest.fixture(scope="module")
def panel():
    return fresh_panel()


def file_of(panel, rater):
    return np.asarray(
        Image.open(panel.review.source.cohort.case(panel.review.case_name).files[rater])
    )


def test_the_sample_opens_on_its_worst_case_with_a_view_for_each_rater(panel):
    user.screenshot("agreement-empty")
    user.click(panel.opener.ui.sampleButton)
    user.screenshot("agreement-analysing")
    user.wait_until(lambda: panel.review)
    user.screenshot("agreement-cases")
    assert_fits_the_window()
    review = panel.review
    assert review.case_name == read_rows(review.source.work / "cases.csv")[0]["case"]
    assert titles(panel)[-3:] == ["algorithm (does not vote)", "STAPLE", "Disagreement"]
    scores = {
        row["source"]: f"{row['primary']}+{row['secondary']}, group {row['group']}"
        for row in read_rows(review.source.work / "scores.csv")
        if (row["case"], row["rule"]) == (review.case_name, "isup")
    }
    for number, rater in enumerate(review.maps):
        assert np.array_equal(shown(panel, number)[0], file_of(panel, rater))
        assert scores[rater].replace("0+0, group 0", "benign") in captions(panel)[number]
    assert user.controls_without_tooltip(panel.widget) == []
    go_to(panel, "open")
    user.screenshot("agreement-open")
    go_to(panel, "cases")


def test_zoom_and_pan_move_every_view(panel):
    view = panel.display.views.widgets[1].sliceView()
    before = middles_and_scales(panel)[0]
    user.drag(view, (100, 100), (100, 150), button=3)
    user.drag(view, (100, 100), (140, 120), button=2)
    after = middles_and_scales(panel)
    assert abs(after[0, 0] - before[0]) > 10
    assert after[:, 3] == pytest.approx(after[1, 3], rel=0.02)
    assert after[1, 3] != pytest.approx(before[3], rel=0.05)
    assert_linked(panel)


def test_the_largest_dispute_and_the_labels_under_the_pointer(panel):
    user.press("d")
    assert_linked(panel)
    user.hover(panel.display.views.widgets[0].sliceView())
    ras = [0.0] * 3
    slicer.util.getNode("Crosshair").GetCursorPositionRAS(ras)
    names = {0: "Unannotated", 1: "Benign", 3: "Pattern 3", 4: "Pattern 4", 5: "Pattern 5"}
    place = round(-ras[1]), round(-ras[0])
    expected = [names[file_of(panel, rater)[place]] for rater in panel.review.maps]
    assert column(panel.cases.ui.mapTable, 2) == expected
    assert len(set(expected)) > 1
    user.press("o")
    user.screenshot("agreement-dispute")


def test_keys_change_the_case_and_display_settings_stay(panel):
    listed = panel.review.listed_cases()
    user.press("n", "Next", "p")
    assert panel.review.case_name == listed[1]
    outlined = [w.mrmlSliceNode().GetUseLabelOutline() for w in panel.display.views.widgets]
    assert outlined[0]
    assert not outlined[len(titles(panel)) - 1]
    user.press("o")


def test_one_rater_against_the_others(panel):
    user.click(panel.display.views.widgets[4].sliceView())
    rater = panel.review.maps[4]
    user.choose(panel.cases.ui.modeBox, 1)
    assert titles(panel) == [rater, f"STAPLE without {rater}", "Where they differ"]
    assert np.array_equal(shown(panel, 2), shown(panel, 0) != shown(panel, 1))
    user.screenshot("agreement-one-against-others")
    user.choose(panel.cases.ui.modeBox, 0)


def test_ratings_are_saved_and_blind_ones_are_kept_apart(panel, workspace):
    user.press("3")
    assert "NOT saved" in panel.message.text
    user.screenshot("agreement-no-name")
    (workspace / "ratings").mkdir()
    sign_in(panel, "Rater A", workspace / "ratings")
    user.click_cell(panel.cases.ui.mapTable, 0)
    user.press("3", "m", "1")
    user.type_into(panel.cases.bar.ui.commentEdit, "misses 2 glands")
    user.press("Return")
    assert column(panel.cases.ui.mapTable, 3)[:3] == ["3", "1", ""]

    user.click(panel.ui.blindBox)
    user.screenshot("agreement-blind")
    assert not any(column(panel.cases.ui.mapTable, 3))
    volumes = [node.GetName() for node in slicer.util.getNodesByClass("vtkMRMLVolumeNode")]
    visible = " ".join([*captions(panel), *column(panel.cases.ui.mapTable, 0), *volumes])
    assert "expert" not in visible
    assert "algorithm" not in visible
    assert not panel.ui.tabs.isTabEnabled(panel.ui.tabs.indexOf(panel.ui.comparePage))
    user.press("4")
    rated = panel.desk.journal().entries[-1]
    assert rated.blinded
    assert np.array_equal(shown(panel, 0)[0], file_of(panel, rated.item))
    user.click(panel.ui.blindBox)


def test_the_kappas_on_screen_equal_the_commands(panel, workspace):
    folder = panel.review.source.path
    run_command(
        "agree", folder, "--gleason", "--algorithm", "algorithm", "--out", workspace / "own"
    )
    go_to(panel, "compare")
    user.screenshot("agreement-compare")
    assert_fits_the_window()
    assert_kappas_equal(panel, workspace / "own")
    user.choose(panel.compare.ui.tableBox, 1)
    user.choose(panel.compare.ui.weightingBox, 2)
    assert_kappas_equal(panel, workspace / "own")
    user.screenshot("agreement-against-consensus")
    user.choose(panel.compare.ui.tableBox, 0)


def test_a_cell_leads_to_the_cases_on_which_the_two_differ(panel):
    user.click_cell(panel.compare.ui.kappaTable, 1, 5)
    pair = panel.compare.cells[1, 5]
    assert titles(panel) == [*pair, "Where they differ"]
    groups = {
        name: {case.score(rater).group for rater in pair if rater in case.sources}
        for name, case in panel.review.analysis.cases.items()
    }
    assert set(panel.review.listed_cases()) == {name for name in groups if len(groups[name]) == 2}
    user.screenshot("agreement-pair")
    assert_fits_the_window()
    user.click(panel.cases.ui.allCasesButton)
    assert panel.cases.ui.caseBox.count == 12


def test_the_rater_map_has_equal_axes_and_its_points_lead_to_cases(panel):
    go_to(panel, "compare")
    plot = panel.compare.map_view.plot
    width, height = np.diff(plot.pixels(np.array([[0.0, 0.0], [1.0, 1.0]])), axis=0)[0]
    assert width == pytest.approx(height, rel=0.02)
    [point] = [point for point in panel.compare.map_view.points if point.source == "expert5"]
    user.click_plot(plot, (point.x, point.y))
    user.settle(0.3)
    assert titles(panel)[:2] == ["expert5", "STAPLE without expert5"]


def test_a_finding_is_shown_filled_and_can_be_dismissed_and_excluded(panel, workspace):
    go_to(panel, "findings")
    user.screenshot("agreement-finding")
    assert titles(panel)[:2] == ["expert2", "expert2, filled (a preview)"]
    i, j, k = index_in_the_middle(panel)
    assert (shown(panel, 0)[k, j, i], shown(panel, 1)[k, j, i]) == (0, panel.review.finding.label)
    user.click_and_pick(panel.findings.ui.saveFilledButton, workspace / "filled.png")
    assert np.array_equal(Image.open(workspace / "filled.png"), shown(panel, 1)[0])
    for button, status in (
        ("dismiss", "dismissed"),
        ("dismiss", "open"),
        ("excludeKind", "excluded"),
    ):
        user.click(getattr(panel.findings.ui, f"{button}Button"))
        assert column(panel.findings.ui.findingTable, 3) == [status]


def test_settings_change_the_tables_without_reading_the_maps(panel):
    go_to(panel, "compare")
    folder = panel.review.source.path
    before = panel.compare.map_view.points
    away = folder.rename(folder.with_name("away"))
    try:
        user.choose(panel.ui.ruleBox, 1)
        user.choose(panel.ui.methodBox, 2)
        user.click(panel.compare.ui.benignBox)
    finally:
        away.rename(folder)
    assert panel.message.text == ""
    assert panel.compare.map_view.points != before


def test_the_export_holds_what_is_on_screen(panel, workspace):
    out = workspace / "results"
    out.mkdir()
    go_to(panel, "export")
    user.click(panel.export.ui.mapsBox)
    write_results(panel, panel.export.ui.saveButton, out)
    user.screenshot("agreement-export")
    assert [(r["case"], r["rater"]) for r in read_rows(out / "excluded.csv")] == [
        ("core04", "expert2")
    ]
    assert {row["decision"] for row in read_rows(out / "decisions.csv")} == {"excluded", "reopened"}
    ratings = [(r["rating"], r["comment"], r["blinded"]) for r in read_rows(out / "ratings.csv")]
    assert ratings == [("3", "", "false"), ("1", "misses 2 glands", "false"), ("4", "", "true")]
    saved = Image.open(out / "consensus" / "weighted" / f"{panel.review.case_name}.png")
    assert np.array_equal(saved, shown(panel, titles(panel).index("Weighted vote"))[0])
    assert "data:image/png" in (out / "report.html").read_text(encoding="utf-8")
    go_to(panel, "compare")
    user.choose(panel.compare.ui.tableBox, 1)
    assert_kappas_equal(panel, out)


def test_the_consensus_can_be_painted_on_in_segment_editor(panel):
    go_to(panel, "export")
    consensus = shown(panel, titles(panel).index("Weighted vote")).copy()
    user.click(panel.export.ui.editButton)
    editor = slicer.util.getModuleWidget("SegmentEditor").editor
    node = editor.segmentationNode()
    segment = node.GetSegmentation().GetSegmentIdBySegmentName("Pattern 4")

    def pattern_4():
        return slicer.util.arrayFromSegmentBinaryLabelmap(node, segment, editor.sourceVolumeNode())

    assert np.array_equal(pattern_4() > 0, consensus == 4)
    editor.setCurrentSegmentID(segment)
    editor.setActiveEffectByName("Paint")
    view = slicer.app.layoutManager().sliceWidget("Red").sliceView()
    user.drag(view, (view.width / 2, 20), (view.width / 2, view.height - 20))
    user.screenshot("agreement-segment-editor")
    assert np.count_nonzero(pattern_4()) > np.count_nonzero(consensus == 4)
    editor.setActiveEffect(None)
    slicer.util.selectModule("AnnotationAgreement")
    assert not node.GetDisplayNode().GetVisibility2D()
    assert np.array_equal(shown(panel, titles(panel).index("Weighted vote")), consensus)


def test_the_dark_theme(panel):
    user.choose_dark_theme()
    panel.message.clear()
    for page in ("open", "cases", "compare", "findings"):
        go_to(panel, page)
        user.screenshot(f"agreement-dark-{page}")
        assert_fits_the_window()
