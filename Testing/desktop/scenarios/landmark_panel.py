"""Steps that the LandmarkQC scenarios share."""

import csv

import numpy as np
import slicer
import user


def fresh_panel():
    slicer.mrmlScene.Clear()
    slicer.util.selectModule("LandmarkQC")
    panel = slicer.util.getModuleWidget("LandmarkQC").panel
    panel.message.clear()
    user.settle(0.3)
    return panel


def open_folder(panel, folder):
    user.click_tab(panel.ui.tabs, panel.ui.openPage)
    user.click_and_pick(panel.opener.ui.folderButton, folder)
    user.wait_until(lambda: not panel.job.running)
    return panel.review_tab


def sign_in(tab, name, folder):
    user.click_and_pick(tab.desk.ui.folderButton, folder)
    user.type_into(tab.desk.ui.nameEdit, name)
    user.press("Return")


def click_highest_cloud_point(tab):
    """Returns the two rows that the point compares."""
    cloud = tab.display.cloud.clouds["normal"]
    top = cloud.epsilon.argmax()
    user.click_plot(tab.display.plot, (cloud.h[top], cloud.epsilon[top]))
    return {int(cloud.first[top]), int(cloud.second[top])}


def middle_of(view):
    """The RAS point that is drawn in the middle of a slice view."""
    width, height, _ = view.GetDimensions()
    return np.array(view.GetXYToRAS().MultiplyPoint((width / 2, height / 2, 0, 1))[:3])


def assert_centred(views, fixed, moving):
    for row, point in zip(views.slices.rows, (fixed, moving), strict=True):
        assert len(row) == 3
        for view in row:
            assert np.linalg.norm(middle_of(view) - point) < 0.01


def assert_on_selected_landmark(tab):
    pairs, row = tab.review.shown.case.pairs, tab.review.row
    assert_centred(tab.display.views, pairs.fixed[row], pairs.moving[row])
    assert tab.table.selected == row
    lit = tab.display.cloud.clouds["selected"]
    assert set(lit.first) == {row}
    assert len(lit) == len(pairs) - 1


def assert_fits_the_window():
    window = slicer.util.mainWindow()
    assert (window.width, window.height) == user.SCREEN
    area = slicer.util.findChild(window, "ModulePanel").findChild("QScrollArea")
    assert area.verticalScrollBar().maximum == 0
    assert area.horizontalScrollBar().maximum == 0


def write_results(panel, button, folder):
    """Choose the folder, decline to install anything for the report, and wait for the command."""
    user.click_and_pick(button, folder, then=user.decline if report_needs_installs() else None)
    user.wait_until(lambda: not panel.job.running)
    assert "Results are in" in panel.message.text


def report_needs_installs():
    from annotationqc.desktop import packages

    return packages.missing(packages.REPORTS)


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def panel_on_sample(ratings_folder):
    panel = fresh_panel()
    user.click(panel.opener.ui.sampleButton)
    user.wait_until(lambda: panel.review_tab.is_open)
    sign_in(panel.review_tab, "Rater A", ratings_folder)
    panel.message.clear()
    panel.review_tab.ui.moreSection.collapsed = True
    user.settle()
    return panel


def show_more(tab):
    user.click(tab.ui.moreSection, 40, 10)
