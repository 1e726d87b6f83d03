"""Steps that the AnnotationAgreement scenarios share."""

import numpy as np
import slicer
import user
from landmark_panel import read_rows


def current_panel():
    return slicer.util.getModuleWidget("AnnotationAgreement").panel


def fresh_panel():
    slicer.mrmlScene.Clear()
    slicer.util.selectModule("AnnotationAgreement")
    current_panel().message.clear()
    user.settle(0.3)
    return current_panel()


def go_to(panel, page):
    user.click_tab(panel.ui.tabs, getattr(panel.ui, f"{page}Page"))
    user.settle(0.3)


def open_folder(panel, folder):
    go_to(panel, "open")
    user.click_and_pick(panel.opener.ui.folderButton, folder)


def analyse(panel):
    user.click(panel.opener.ui.analyseButton)
    user.wait_until(lambda: not panel.job.running)
    assert panel.review, panel.message.text


def captions(panel):
    views = panel.display.views
    return [text.actor.GetInput() for text in views.captions[: len(views.tiles)]]


def titles(panel):
    return [text.split("\n")[0] for text in captions(panel)]


def shown(panel, number):
    """The labels that a view really shows."""
    layer = panel.display.views.widgets[number].sliceLogic().GetLabelLayer()
    return slicer.util.arrayFromVolume(layer.GetVolumeNode())


def middles_and_scales(panel):
    views = panel.display.views
    places = []
    for widget in views.widgets[: len(views.tiles)]:
        node = widget.mrmlSliceNode()
        width, height, _ = node.GetDimensions()
        middle = node.GetXYToRAS().MultiplyPoint((width / 2, height / 2, 0, 1))[:3]
        places.append((*middle, np.linalg.norm(node.GetXYToRAS().MultiplyPoint((0, 1, 0, 0)))))
    return np.array(places)


def assert_linked(panel):
    places = middles_and_scales(panel)
    assert np.abs(places[:, :3] - places[0, :3]).max() < 0.01


def index_in_the_middle(panel):
    return panel.review.open_case().index_at(tuple(middles_and_scales(panel)[0, :3]))


def column(table, number):
    return [table.item(row, number).text() for row in range(table.rowCount)]


def assert_kappas_equal(panel, folder):
    """Every cell on screen against the command's pairs.csv."""
    measure = panel.review.measure
    rows = {
        frozenset((row["a"], row["b"])): row
        for row in read_rows(folder / "pairs.csv")
        if (row["level"], row["rule"], row["weighting"])
        == (measure.level, measure.rule, measure.weighting)
    }
    assert panel.compare.cells
    for place, pair in panel.compare.cells.items():
        row, text = rows[frozenset(pair)], panel.compare.ui.kappaTable.item(*place).text()
        kappa, low, high = (
            row[key] and f"{float(row[key]):z.2f}" for key in ("kappa", "low", "high")
        )
        expected = f"{kappa or 'n/a'} ({row['n']})" + (
            low and f"\n{low}, {high}".replace("0.", ".")
        )
        assert text == (expected if int(row["n"]) else "–")


def run_command(*words):
    from annotationqc.cli.main import main

    assert main([*map(str, words), "--no-report"]) == 0
