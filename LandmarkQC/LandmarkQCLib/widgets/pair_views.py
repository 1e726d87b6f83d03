"""The layout in which a pair is judged: the fixed image's planes over the moving image's."""

from collections.abc import Callable, Sequence

import slicer
from slicer.i18n import tr as _

from annotationqc.desktop.layouts import Caption, Layouts, box_xml, view_xml
from annotationqc.scene.nodes import Node
from LandmarkQCLib.scene.images import is_flat, starting_height
from LandmarkQCLib.scene.slices import PLANES, SliceRows

_ROW_COLOURS = ("#9fb8cc", "#d9c089")


class PairViews:
    """Takes the layout numbers `number` and `number + 1`, and those two view groups.

    `arrange` may put the XML of the slice views into a larger layout.
    """

    def __init__(
        self, layouts: Layouts, name: str, number: int, arrange: Callable[[str], str] = str
    ) -> None:
        self._layouts, self._number, self._arrange = layouts, number, arrange
        self._tags = [[f"{name}{side}{plane}" for plane in PLANES] for side in ("Fixed", "Moving")]
        self._flat = False
        self._fitted_height: float | None = None
        self.show()
        manager = slicer.app.layoutManager()
        self.widgets = [[manager.sliceWidget(tag) for tag in row] for row in self._tags]
        nodes = [[widget.mrmlSliceNode() for widget in row] for row in self.widgets]
        self.slices = SliceRows(slicer.mrmlScene, nodes)
        self.captions = [[Caption(widget.sliceView()) for widget in row] for row in self.widgets]
        for widget in (*self.widgets[0], *self.widgets[1]):
            # Both name the volume, and the controller's offsets give the displacement away.
            widget.sliceController().hide()
            widget.sliceView().cornerAnnotation().SetVisibility(False)

    def show(self) -> None:
        planes = PLANES[:1] if self._flat else PLANES
        rows = [
            box_xml("horizontal", *(self._view_xml(side, plane) for plane in planes))
            for side in (0, 1)
        ]
        self._layouts.show(self._number + self._flat, self._arrange(box_xml("vertical", *rows)))

    def show_volumes(self, volumes: Sequence[Node | None], titles: Sequence[str]) -> None:
        present = [volume for volume in volumes if volume]
        self._flat = bool(present) and all(map(is_flat, present))
        self.slices.show_volumes(volumes)
        self.show()
        plane_names = [""] * 3 if self._flat else [_("axial"), _("coronal"), _("sagittal")]
        for volume, title, captions, nodes in zip(
            volumes, titles, self.captions, self.slices.rows, strict=True
        ):
            for caption, node, plane in zip(captions, nodes, plane_names, strict=True):
                caption.set(f"{title}\n{plane if volume else _('no image')}".strip())
                # The ruler always says mm, which a picture's pixels are not.
                in_mm = volume and not self._flat
                node.SetRulerType(node.RulerTypeThin if in_mm else node.RulerTypeNone)
        # The user's zoom is kept from case to case, unless the images are of quite another size.
        height = starting_height(volumes)
        if present and not 0.4 < (self._fitted_height or 0) / height < 2.5:
            self._fitted_height = height
            self.slices.zoom(height)

    def close(self) -> None:
        self.slices.close()
        for caption in (*self.captions[0], *self.captions[1]):
            caption.remove()

    def _view_xml(self, side: int, plane: str) -> str:
        return view_xml(
            "vtkMRMLSliceNode",
            self._tags[side][PLANES.index(plane)],
            orientation=plane,
            viewlabel=plane[0],
            viewcolor=_ROW_COLOURS[side],
            viewgroup=self._number + side,
        )
