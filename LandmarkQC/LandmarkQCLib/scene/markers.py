"""Landmarks as markups that are confined to chosen views and leave the anatomy visible."""

from collections.abc import Callable, Sequence

import numpy as np
import vtk
from numpy.typing import NDArray

from annotationqc.scene.charts import Colour
from annotationqc.scene.nodes import Node, OwnedNodes


def _add_points(
    nodes: OwnedNodes, views: Sequence[str], glyph: str, size: float, colour: Colour
) -> Node:
    node = nodes.add_displayed(
        "vtkMRMLMarkupsFiducialNode", "vtkMRMLMarkupsFiducialDisplayNode", ""
    )
    display = node.GetDisplayNode()
    for view in views:
        display.AddViewNodeID(view)
    display.SetGlyphTypeFromString(glyph)
    display.SetGlyphScale(size)
    display.SetSelectedColor(*colour)
    display.SetPointLabelsVisibility(False)
    display.SetPropertiesLabelVisibility(False)
    return node


class Marker:
    """One point. `on_move` hears where the user drags it, once it is made movable."""

    def __init__(
        self,
        nodes: OwnedNodes,
        views: Sequence[str],
        colour: Colour,
        on_move: Callable[[NDArray], object] | None = None,
        glyph: str = "CrossDot2D",
        size: float = 11,
    ) -> None:
        self.node = _add_points(nodes, views, glyph, size, colour)
        self.node.GetDisplayNode().SetActiveColor(*colour)
        self.node.AddControlPoint(0, 0, 0)
        self.node.SetFixedNumberOfControlPoints(True)
        self.set_movable(False)
        self.place(None)
        self._on_move = on_move
        nodes.observe(self.node, self.node.PointModifiedEvent, self._report_move)

    @property
    def position(self) -> NDArray[np.float64]:
        return np.array(self.node.GetNthControlPointPosition(0))

    def place(self, point: NDArray | Sequence[float] | None) -> None:
        self._placed = self.position if point is None else np.array(point, dtype=float)
        self.node.SetNthControlPointPosition(0, *self._placed)
        self.node.SetNthControlPointVisibility(0, point is not None)

    def set_visible(self, visible: bool) -> None:
        self.node.GetDisplayNode().SetVisibility(visible)

    def show_on_every_slice(self) -> None:
        """Fainter, where the point lies in front of the slice or behind it."""
        self.node.GetDisplayNode().SetSliceProjection(True)
        self.node.GetDisplayNode().SetSliceProjectionOutlinedBehindSlicePlane(False)

    def set_movable(self, movable: bool) -> None:
        self.node.SetLocked(not movable)

    def _report_move(self) -> None:
        if self._on_move and not np.array_equal(self.position, self._placed):
            self._placed = self.position
            self._on_move(self._placed)


class Dots:
    """Some rows of a point list, small and fixed. `on_click` hears the row that the user clicks."""

    def __init__(
        self,
        nodes: OwnedNodes,
        views: Sequence[str],
        colour: Colour,
        on_click: Callable[[int], object],
        glyph: str = "Circle2D",
    ) -> None:
        self.node = _add_points(nodes, views, glyph, 2.4, colour)
        self._rows: list[int] = []
        self._hidden: int | None = None
        display = self.node.GetDisplayNode()
        # Late, so that it follows Slicer's own jump to the clicked point and has the last word.
        nodes.observe(
            display,
            display.JumpToPointEvent,
            lambda: on_click(self._rows[display.GetActiveComponentIndex()]),
            priority=-10,
        )

    def show(self, points: NDArray, rows: Sequence[int]) -> None:
        self._rows, self._hidden = list(rows), None
        modifying = self.node.StartModify()
        self.node.SetFixedNumberOfControlPoints(False)
        self.node.RemoveAllControlPoints()
        for index, row in enumerate(rows):
            self.node.AddControlPoint(vtk.vtkVector3d(*points[row]))
            self.node.SetNthControlPointLocked(index, True)
        self.node.SetFixedNumberOfControlPoints(True)
        self.node.EndModify(modifying)

    def hide_only(self, row: int) -> None:
        """Keep the dot off the landmark that is being judged."""
        modifying = self.node.StartModify()
        if self._hidden is not None:
            self.node.SetNthControlPointVisibility(self._hidden, True)
        self._hidden = self._rows.index(row) if row in self._rows else None
        if self._hidden is not None:
            self.node.SetNthControlPointVisibility(self._hidden, False)
        self.node.EndModify(modifying)

    def set_visible(self, visible: bool) -> None:
        self.node.GetDisplayNode().SetVisibility(visible)
