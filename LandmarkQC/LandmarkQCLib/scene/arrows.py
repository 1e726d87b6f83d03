"""Displacements as arrows in a 3D view."""

import numpy as np
import vtk
from numpy.typing import NDArray
from vtk.util import numpy_support

from annotationqc.landmarks.pairs import LandmarkPairs
from annotationqc.scene.charts import Colour
from annotationqc.scene.nodes import OwnedNodes

_TYPICAL_SHARE_OF_EXTENT = 0.12


def magnification(pairs: LandmarkPairs) -> int:
    """A whole factor that makes a typical arrow easy to see among the landmarks."""
    typical = np.median(np.linalg.norm(pairs.displacements, axis=1))
    wanted = _TYPICAL_SHARE_OF_EXTENT * np.linalg.norm(np.ptp(pairs.fixed, axis=0))
    return int(np.clip(wanted // typical, 1, 10)) if typical > 0 else 1


class Arrows:
    def __init__(
        self, nodes: OwnedNodes, view_id: str, colour: Colour, thickness: float = 1
    ) -> None:
        self._thickness = thickness
        self.node = nodes.add_displayed("vtkMRMLModelNode", "vtkMRMLModelDisplayNode", "Arrows")
        display = self.node.GetDisplayNode()
        display.AddViewNodeID(view_id)
        display.SetColor(*colour)
        display.SetAmbient(0.35)
        self.node.SetSelectable(False)

    def show(self, starts: NDArray, vectors: NDArray) -> None:
        points = vtk.vtkPoints()
        points.SetData(numpy_support.numpy_to_vtk(starts, deep=True))
        field = vtk.vtkPolyData()
        field.SetPoints(points)
        field.GetPointData().SetVectors(numpy_support.numpy_to_vtk(vectors, deep=True))
        arrow = vtk.vtkArrowSource()
        arrow.SetShaftRadius(0.035 * self._thickness)
        arrow.SetTipRadius(0.1 * self._thickness**0.6)
        glyphs = vtk.vtkGlyph3D()
        glyphs.SetSourceConnection(arrow.GetOutputPort())
        glyphs.SetInputData(field)
        glyphs.SetScaleModeToScaleByVector()
        glyphs.Update()
        self.node.SetAndObservePolyData(glyphs.GetOutput())
