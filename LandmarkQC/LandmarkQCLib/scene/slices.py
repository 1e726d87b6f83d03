"""Two rows of slice views, each on its own image and its own point, all at one zoom."""

from collections.abc import Sequence
from functools import partial

import vtk
from numpy.typing import NDArray

from annotationqc.scene.nodes import Node, OwnedNodes

PLANES = ("Axial", "Coronal", "Sagittal")


class SliceRows:
    """`rows[side][plane]` are slice nodes; side 0 shows the fixed image and side 1 the moving."""

    def __init__(self, scene: Node, rows: Sequence[Sequence[Node]]) -> None:
        self.rows = rows
        self._scene = scene
        self._height = 60.0
        self._zooming = False
        self._observers = OwnedNodes(scene)
        for row in rows:
            for node in row:
                follow = partial(self._follow_zoom, node)
                self._observers.observe(node, vtk.vtkCommand.ModifiedEvent, follow)

    @property
    def height(self) -> float:
        """How much of the image a view shows from bottom to top, in the landmarks' unit."""
        return self._height

    def view_ids(self, side: int) -> list[str]:
        return [node.GetID() for node in self.rows[side]]

    def composites(self, side: int) -> list[Node]:
        return [
            self._scene.GetSingletonNode(node.GetLayoutName(), "vtkMRMLSliceCompositeNode")
            for node in self.rows[side]
        ]

    def show_volumes(self, volumes: Sequence[Node | None]) -> None:
        for side, volume in enumerate(volumes):
            for composite in self.composites(side):
                # Otherwise the next volume that anyone loads would take these views over.
                composite.SetDoPropagateVolumeSelection(False)
                composite.SetBackgroundVolumeID(volume.GetID() if volume else None)
                composite.SetForegroundVolumeID(None)
                composite.SetLabelVolumeID(None)

    def show_overlay(self, volume: Node | None) -> None:
        for composite in self.composites(0):
            composite.SetForegroundVolumeID(volume.GetID() if volume else None)
            composite.SetForegroundOpacity(0.5)

    def centre(self, fixed: NDArray, moving: NDArray) -> None:
        for row, point in zip(self.rows, (fixed, moving), strict=True):
            for node, plane in zip(row, PLANES, strict=False):
                modifying = node.StartModify()
                node.SetOrientation(plane)
                node.JumpSliceByCentering(*point)
                node.EndModify(modifying)

    def zoom(self, height: float) -> None:
        self._height, self._zooming = height, True
        try:
            for row in self.rows:
                for node in row:
                    width_pixels, height_pixels, _ = node.GetDimensions()
                    width = height * width_pixels / max(height_pixels, 1)
                    node.SetFieldOfView(width, height, node.GetFieldOfView()[2])
        finally:
            self._zooming = False

    def close(self) -> None:
        self._observers.clear()

    def _follow_zoom(self, node: Node) -> None:
        height = node.GetFieldOfView()[1]
        if not self._zooming and height != self._height and not self._scene.IsClosing():
            self.zoom(height)
