"""Asks how to read points whose frame a file does not state, or whose frame does not fit."""

from dataclasses import replace
from pathlib import Path

import qt
import slicer

from annotationqc.desktop.forms import load_form
from annotationqc.landmarks.options import FRAMES, FrameQuestion, ReadOptions

_AS_READ = "as read"
_CHOICES = (None, *FRAMES, _AS_READ)
_BASES = (None, 0, 1)


def ask_frame(forms: Path, question: FrameQuestion, options: ReadOptions) -> ReadOptions | None:
    """The options with the user's answer, or None if they cancel. No frame is preselected."""
    dialog, ui = load_form(forms / "LandmarkQCFrame.ui")
    dialog.setParent(slicer.util.mainWindow(), qt.Qt.Dialog)
    ui.questionLabel.text = question.question
    if not question.outside:
        ui.frameBox.removeItem(_CHOICES.index(_AS_READ))
    if "frame" not in question.missing:
        ui.frameBox.currentIndex = _CHOICES.index("voxel")
        ui.frameBox.enabled = False
    ui.baseBox.currentIndex = _BASES.index(options.index_base)
    spacing_boxes = ui.spacingX, ui.spacingY, ui.spacingZ
    asks_spacing = "spacing" in question.missing
    asks_base = not asks_spacing or "index_base" in question.missing

    def answer() -> ReadOptions | None:
        frame, base = _CHOICES[ui.frameBox.currentIndex], _BASES[ui.baseBox.currentIndex]
        x, y, z = (box.value for box in spacing_boxes)
        if frame == _AS_READ:
            return replace(options, accept_outside=True)
        if frame != "voxel":
            return replace(options, frame=frame) if frame else None
        if (asks_base and base is None) or (asks_spacing and not (x and y and z)):
            return None
        spacing = (x, y, z) if asks_spacing else options.spacing
        return replace(options, frame=frame, index_base=base, spacing=spacing)

    def refresh(*_: object) -> None:
        voxels = _CHOICES[ui.frameBox.currentIndex] == "voxel"
        ui.baseLabel.visible = ui.baseBox.visible = voxels and asks_base
        ui.spacingLabel.visible = ui.spacingFields.visible = voxels and asks_spacing
        ui.openButton.enabled = answer() is not None

    for combo in (ui.frameBox, ui.baseBox):
        combo.connect("currentIndexChanged(int)", refresh)
    for box in spacing_boxes:
        box.connect("valueChanged(double)", refresh)
    ui.openButton.connect("clicked()", dialog, "accept()")
    ui.cancelButton.connect("clicked()", dialog, "reject()")
    refresh()
    try:
        return answer() if dialog.exec_() else None
    finally:
        dialog.deleteLater()
