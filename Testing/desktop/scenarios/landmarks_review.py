"""A reviewer on the synthetic sample."""

import gc
import weakref

import landmark_panel as steps
import numpy as np
import pytest
import qt
import slicer
import user


@pytest.fixture
def panel(tmp_path):
    return steps.panel_on_sample(tmp_path)


def click_point_in_3d(tab, point):
    view = tab.display.arrows_view
    renderer = view.renderWindow().GetRenderers().GetFirstRenderer()
    renderer.SetWorldPoint(*point, 1)
    renderer.WorldToDisplay()
    x, y, _ = renderer.GetDisplayPoint()
    user.click(view, x, view.height - 1 - y)


def test_the_cloud_table_slices_and_arrows_share_one_selection(panel):
    tab = panel.review_tab
    pairs = tab.review.shown.case.pairs
    rows = steps.click_highest_cloud_point(tab)
    assert pairs.numbers[tab.review.row] == 5, "the larger planted error"
    steps.assert_on_selected_landmark(tab)
    assert tab.display.field.predicted.node.GetNthControlPointVisibility(0)
    user.screenshot("landmarks-review")
    user.press("o")
    assert {tab.review.row, tab.review.other} == rows
    assert pairs.numbers[tab.review.other] == 5
    steps.assert_on_selected_landmark(tab)

    header = tab.ui.landmarkTable.horizontalHeader()
    for _ in range(2):
        user.click(header.viewport(), header.sectionViewportPosition(2) + 12, 8)
        user.settle(0.5)
    user.click_cell(tab.ui.landmarkTable, 0)
    user.press("n")
    assert pairs.numbers[tab.review.row] == 12, "sorted by score, the other planted error is next"
    steps.assert_on_selected_landmark(tab)

    outermost = int(pairs.fixed[:, 2].argmax())
    assert outermost != tab.review.row
    click_point_in_3d(tab, pairs.fixed[outermost])
    assert tab.review.row == outermost
    steps.assert_on_selected_landmark(tab)

    widget = tab.display.views.widgets[1][0]
    widget.mrmlSliceNode().JumpSliceByCentering(*pairs.moving[0])
    user.settle()
    user.click(widget.sliceView())
    assert tab.review.row == 0
    steps.assert_on_selected_landmark(tab)
    assert user.controls_without_tooltip(panel.widget) == []


def test_zoom_and_window_survive_a_jump_and_a_key_returns_after_scrolling(panel):
    tab = panel.review_tab
    slices, view = tab.display.views.slices, tab.display.views.widgets[0][0].sliceView()
    before = slices.height
    user.drag(view, (40, 100), (40, 160), button=3)
    zoomed = slices.height
    assert zoomed != pytest.approx(before)
    window = tab.display.volumes[1].GetDisplayNode()
    window.SetAutoWindowLevel(False)
    window.SetWindowLevel(111, 66)
    user.press("n")
    assert (window.GetWindow(), window.GetLevel()) == (111, 66)
    for node in (*slices.rows[0], *slices.rows[1]):
        assert node.GetFieldOfView()[1] == pytest.approx(zoomed)

    point = tab.review.shown.case.pairs.fixed[tab.review.row]
    user.scroll(view, 3)
    assert np.linalg.norm(steps.middle_of(slices.rows[0][0]) - point) > 1
    user.press("c")
    steps.assert_on_selected_landmark(tab)

    user.press("m", "x")
    assert not any(marker.node.GetDisplayVisibility() for marker in tab.display.field.markers)
    overlay = slicer.mrmlScene.GetNodeByID(slices.composites(0)[0].GetForegroundVolumeID())
    assert overlay.GetDisplayNode().GetApplyThreshold()
    assert overlay.GetDisplayNode().GetLowerThreshold() > 0
    user.screenshot("landmarks-blend")
    user.press("m", "x")
    assert slices.composites(0)[0].GetForegroundVolumeID() is None


def test_dragging_a_point_updates_the_cloud_and_not_the_file(panel):
    tab = panel.review_tab
    source = tab.review.original.case.sources[0]
    content = source.read_bytes()
    steps.show_more(tab)
    user.click(tab.ui.moveBox)
    row, view = tab.review.row, tab.display.views.widgets[1][0].sliceView()
    before = tab.display.cloud.clouds["selected"].epsilon
    user.drag(view, (view.width / 2, view.height / 2), (view.width / 2 + 30, view.height / 2))
    user.wait_until(lambda: row in tab.review.corrections, 10)
    moved = tab.review.shown.case.pairs.moving[row]
    assert np.allclose(moved, tab.display.field.markers[1].position)
    assert not np.allclose(before, tab.display.cloud.clouds["selected"].epsilon)
    user.screenshot("landmarks-moved")
    user.press("1")
    saved = tab.desk.journal().entries[-1]
    assert np.allclose(saved.corrected, moved)
    assert saved.item_hash == tab.review.original.case.pairs.fingerprint(row)
    for name, corrections in (("Rater B", 0), ("Rater A", 1)):
        user.type_into(tab.desk.ui.nameEdit, name)
        user.press("Return")
        assert len(tab.review.corrections) == corrections
    panel.message.clear()
    user.settle()
    user.click(tab.ui.putBackButton)
    assert np.allclose(before, tab.display.cloud.clouds["selected"].epsilon)
    assert source.read_bytes() == content


def test_keys_rate_once_despite_a_rival_shortcut_and_never_while_typing(panel):
    tab = panel.review_tab
    rival_calls = []
    rival = qt.QShortcut(qt.QKeySequence("3"), slicer.util.mainWindow())
    rival.connect("activated()", lambda: rival_calls.append(3))
    entries = tab.desk.journal().entries
    user.hold("3", 1.5)
    assert [entry.rating for entry in entries] == [3]
    user.type_into(tab.bar.ui.commentEdit, "1 or 2")
    assert len(entries) == 1
    user.click_cell(tab.ui.landmarkTable, 7)
    assert (entries[-1].rating, entries[-1].comment) == (3, "1 or 2")
    assert rival_calls == []

    slicer.util.selectModule("Data")
    user.click(slicer.app.layoutManager().sliceWidget("Red").sliceView())
    user.press("3", "4")
    assert (len(entries), rival_calls) == (2, [3])
    rival.enabled = False
    rival.deleteLater()


def test_closing_leaving_and_reloading_leave_nothing_behind(panel):
    manager, scene = slicer.app.layoutManager(), slicer.mrmlScene
    entries = panel.review_tab.desk.journal().entries
    ours = manager.layout
    slicer.util.selectModule("Data")
    assert manager.layout != ours
    slicer.util.selectModule("LandmarkQC")
    assert manager.layout == ours

    display = weakref.ref(panel.review_tab.display)
    scene.Clear()
    user.press("1")
    assert not panel.review_tab.is_open
    assert entries == []
    user.click(panel.opener.ui.sampleButton)
    user.wait_until(lambda: panel.review_tab.is_open)
    gc.collect()
    assert display() is None, "an observer would have kept it alive"
    steps.assert_on_selected_landmark(panel.review_tab)

    display = panel.review_tab.display
    slicer.util.getModuleWidget("LandmarkQC").onReload()
    user.settle()
    user.press("1")
    assert entries == []
    for kind in ("Volume", "Markups", "PlotChart", "PlotSeries", "Table"):
        assert scene.GetNumberOfNodesByClass(f"vtkMRML{kind}Node") == 0
    height = display.views.slices.height
    display.views.slices.rows[0][0].SetFieldOfView(7, 7, 1)
    assert display.views.slices.height == height
    slicer.selfTests["LandmarkQC"](msec=10)
    assert slicer.util.getModuleWidget("LandmarkQC").panel.review_tab.is_open
