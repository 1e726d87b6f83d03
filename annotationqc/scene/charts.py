"""Arrays as a plot chart."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import slicer
import vtk
from numpy.typing import NDArray
from vtk.util import numpy_support

from annotationqc.scene.nodes import Node, OwnedNodes

Colour = tuple[float, float, float]


@dataclass(frozen=True)
class SeriesStyle:
    colour: Colour
    marker: Literal["Circle", "Diamond", "Square", "Cross", "Plus", "None"] = "Circle"
    size: float = 7
    line_width: float = 0


class Chart:
    """A scatter chart of named series, drawn in the order in which they were first set."""

    def __init__(self, nodes: OwnedNodes, name: str) -> None:
        self._nodes = nodes
        self._series: dict[str, Node] = {}
        self.points: dict[str, NDArray[np.float64]] = {}
        self.node = nodes.add("vtkMRMLPlotChartNode", name)
        self.node.SetLegendVisibility(False)
        self.node.SetTitleFontSize(13)
        self.node.SetAxisTitleFontSize(12)
        self.node.SetAxisLabelFontSize(11)

    def set_titles(self, title: str, x: str, y: str) -> None:
        self.node.SetTitle(title)
        self.node.SetXAxisTitle(x)
        self.node.SetYAxisTitle(y)

    def set_ranges(self, x: tuple[float, float], y: tuple[float, float]) -> None:
        modifying = self.node.StartModify()
        self.node.SetXAxisRangeAuto(False)
        self.node.SetYAxisRangeAuto(False)
        self.node.SetXAxisRange(*x)
        self.node.SetYAxisRange(*y)
        self.node.EndModify(modifying)

    def set_series(
        self, name: str, x: NDArray, y: NDArray, style: SeriesStyle, tooltips: Sequence[str] = ()
    ) -> None:
        self.points[name] = np.column_stack([x, y]).astype(float)
        modifying = self.node.StartModify()
        if name not in self._series:
            self._series[name] = self._add_series(name)
        series = self._series[name]
        series.GetTableNode().SetAndObserveTable(_table(self.points[name], tooltips))
        series.SetLabelColumnName("tooltip" if len(tooltips) else "")
        series.SetColor(*style.colour)
        series.SetMarkerSize(style.size)
        series.SetLineWidth(style.line_width)
        kinds = slicer.vtkMRMLPlotSeriesNode
        marker = style.marker if len(x) else "None"
        series.SetMarkerStyle(getattr(kinds, f"MarkerStyle{marker}"))
        series.SetLineStyle(kinds.LineStyleSolid if style.line_width else kinds.LineStyleNone)
        self.node.Modified()
        self.node.EndModify(modifying)

    def _add_series(self, name: str) -> Node:
        series = self._nodes.add("vtkMRMLPlotSeriesNode", name)
        series.SetPlotType(series.PlotTypeScatter)
        series.SetAndObserveTableNodeID(self._nodes.add("vtkMRMLTableNode", name).GetID())
        series.SetXColumnName("x")
        series.SetYColumnName("y")
        self.node.AddAndObservePlotSeriesNodeID(series.GetID())
        return series


def _table(points: NDArray[np.float64], tooltips: Sequence[str]) -> Node:
    # VTK logs a warning for a series of fewer than two rows. An empty one is given no marker.
    rows = np.resize(points, (max(len(points), 2), 2))
    table = vtk.vtkTable()
    for name, values in zip("xy", rows.T, strict=True):
        column = numpy_support.numpy_to_vtk(np.ascontiguousarray(values), deep=True)
        column.SetName(name)
        table.AddColumn(column)
    if len(tooltips):
        column = vtk.vtkStringArray()
        column.SetName("tooltip")
        for row in range(len(rows)):
            column.InsertNextValue(tooltips[row % len(tooltips)])
        table.AddColumn(column)
    return table
