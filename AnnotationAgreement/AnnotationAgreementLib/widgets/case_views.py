"""A grid of linked slice views over the case's image."""

import math
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial

import slicer
import vtk

from AnnotationAgreementLib.open_case import Tile
from AnnotationAgreementLib.review import Review
from AnnotationAgreementLib.scene.linked_slices import LinkedSlices
from AnnotationAgreementLib.scene.overlays import Overlays
from AnnotationAgreementLib.widgets.tiles import caption, title
from AnnotationAgreementLib.widgets.words import legend_of
from annotationqc.desktop.forms import Message
from annotationqc.desktop.layouts import Caption, Layouts, box_xml, view_xml
from annotationqc.scene.nodes import Node, OwnedNodes

_LAYOUT = 7300
"""Plus the number of views. It is also their view group."""
_SELECTED_CAPTION = (0.0, 0.35, 0.65)


class CaseViews:
    def __init__(
        self,
        layouts: Layouts,
        message: Message,
        on_click: Callable[[Tile], object],
        on_move: Callable[[], object],
    ) -> None:
        self._layouts, self._message, self._on_click = layouts, message, on_click
        self.slices = LinkedSlices(slicer.mrmlScene, on_move)
        self.overlays: Overlays | None = None
        self.image: Node = None
        self.widgets: list[Node] = []
        self.captions: list[Caption] = []
        self.tiles: list[Tile] = []
        self._painted: object = None
        self._style = (False, 0.5)
        self._observers = OwnedNodes(slicer.mrmlScene)
        self._hidden = ExitStack()

    def show(self, review: Review, tiles: Sequence[Tile]) -> None:
        """Raises InputError, with the views cleared, if the maps have changed on disk."""
        self.overlays = overlays = self.overlays or Overlays(slicer.mrmlScene)
        state = (review, review.analysis, review.case_name, list(tiles))
        self._hide_segmentations()
        self._arrange(max(len(tiles), 1))
        overlays.set_legend(legend_of(review))
        try:
            if state != self._painted:
                self._painted, self.tiles = None, []
                overlays.release()
                if tiles:
                    self._paint(review, tiles, overlays)
                self._painted, self.tiles = state, list(tiles)
        finally:  # Every time, since Segment Editor empties the label layer of all views.
            self._assign(overlays)
            self.write_captions(review)

    def write_captions(self, review: Review) -> None:
        for number, text in enumerate(self.captions):
            tile = self.tiles[number] if number < len(self.tiles) else None
            selected = tile == Tile("labels", review.selected)
            style = text.actor.GetTextProperty()
            style.SetBackgroundColor(*(_SELECTED_CAPTION if selected else (0, 0, 0)))
            style.SetBackgroundOpacity(0.95 if selected else 0.55)
            text.set(caption(review, tile) if tile else "")
            if tile and self.overlays:  # The Data Probe shows this name.
                self.overlays.volumes[number].SetName(title(review, tile))

    def set_style(self, outlined: bool, opacity: float) -> None:
        self._style = outlined, opacity
        for widget, tile in zip(self.widgets, self.tiles, strict=False):
            is_map = tile.kind in ("labels", "filled")
            widget.mrmlSliceNode().SetUseLabelOutline(outlined and is_map)
            strong = opacity > 0 and (outlined or not is_map or self.image is None)
            widget.mrmlSliceCompositeNode().SetLabelOpacity(0.9 if strong else opacity)

    def leave(self) -> None:
        self._hidden.close()

    def close(self) -> None:
        self.leave()
        self.slices.close()
        self._observers.clear()
        for text in self.captions:
            text.remove()
        if self.overlays:
            self.overlays.close()
        self.overlays = self.image = self._painted = None
        self.widgets, self.captions, self.tiles = [], [], []

    def _paint(self, review: Review, tiles: Sequence[Tile], overlays: Overlays) -> None:
        opened = review.open_case()
        for number, tile in enumerate(tiles):
            overlays.show(number, opened.paint(review.case, tile), opened.grid, tile.kind)
        with self._message.reporting():  # The maps are worth seeing without their image.
            overlays.show_image(review.source.cohort.case(review.case_name).image, opened.grid)
        from_scene = review.source.image_id and slicer.mrmlScene.GetNodeByID(review.source.image_id)
        self.image = from_scene or overlays.image

    def _assign(self, overlays: Overlays) -> None:
        for number, widget in enumerate(self.widgets):
            used = number < len(self.tiles)
            composite = widget.mrmlSliceCompositeNode()
            composite.SetBackgroundVolumeID(self.image.GetID() if used and self.image else None)
            composite.SetLabelVolumeID(overlays.volumes[number].GetID() if used else None)
        self.set_style(*self._style)

    def _arrange(self, count: int) -> None:
        columns = count if count <= 2 else math.ceil(math.sqrt(count))
        views = [
            view_xml("vtkMRMLSliceNode", _tag(number), orientation="Axial", viewgroup=_LAYOUT)
            for number in range(count)
        ]
        rows = (box_xml("horizontal", *views[n : n + columns]) for n in range(0, count, columns))
        self._layouts.show(_LAYOUT + count, box_xml("vertical", *rows))
        for number in range(len(self.widgets), count):
            widget = slicer.app.layoutManager().sliceWidget(_tag(number))
            widget.sliceController().hide()
            widget.sliceView().cornerAnnotation().SetVisibility(False)
            # Otherwise the next volume that anyone loads would take the view over.
            widget.mrmlSliceCompositeNode().SetDoPropagateVolumeSelection(False)
            interactor, press = widget.sliceView().interactor(), vtk.vtkCommand.LeftButtonPressEvent
            self._observers.observe(interactor, press, partial(self._clicked, number), 1000)
            self.widgets.append(widget)
            self.captions.append(Caption(widget.sliceView()))
        self.slices.link([widget.mrmlSliceNode() for widget in self.widgets[:count]])

    def _clicked(self, number: int) -> None:
        if number < len(self.tiles):
            self._on_click(self.tiles[number])

    def _hide_segmentations(self) -> None:
        """The scene's own would be drawn over every rater's map."""
        for display in slicer.util.getNodesByClass("vtkMRMLSegmentationDisplayNode"):
            if display.GetVisibility2D():
                self._hidden.callback(display.SetVisibility2D, True)
                display.SetVisibility2D(False)


def _tag(number: int) -> str:
    return f"Agreement{number + 1}"
