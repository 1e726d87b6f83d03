"""Arrays as volume nodes."""

import numpy as np
import vtk
from numpy.typing import NDArray
from vtk.util import numpy_support

from annotationqc.scene.nodes import Node, OwnedNodes


def add_volume(nodes: OwnedNodes, name: str, voxels: NDArray, ijk_to_ras: NDArray) -> Node:
    """Add (K, J, I) grey or (K, J, I, 3) colour voxels, without showing them or noting a path."""
    colour = voxels.ndim == 4
    kind = "Vector" if colour else "Scalar"
    volume = nodes.add_displayed(
        f"vtkMRML{kind}VolumeNode", f"vtkMRML{kind}VolumeDisplayNode", name, hidden=False
    )
    display = volume.GetDisplayNode()
    display.SetAndObserveColorNodeID("vtkMRMLColorTableNodeGrey")
    if colour and voxels.dtype == np.uint8:
        display.SetAutoWindowLevel(False)
        display.SetWindowLevelMinMax(0, 255)
    set_voxels(volume, voxels, ijk_to_ras)
    return volume


def set_voxels(volume: Node, voxels: NDArray, ijk_to_ras: NDArray) -> None:
    """Give the volume these voxels. It shares their memory where it can."""
    image = vtk.vtkImageData()
    image.SetDimensions(*voxels.shape[2::-1])
    flat = np.ascontiguousarray(voxels).reshape(image.GetNumberOfPoints(), -1)
    image.GetPointData().SetScalars(numpy_support.numpy_to_vtk(flat))
    set_geometry(volume, ijk_to_ras)
    volume.SetAndObserveImageData(image)


def set_geometry(volume: Node, ijk_to_ras: NDArray) -> None:
    matrix = vtk.vtkMatrix4x4()
    matrix.DeepCopy(np.asarray(ijk_to_ras, dtype=float).ravel().tolist())
    volume.SetIJKToRASMatrix(matrix)


def ijk_to_ras_of(volume: Node) -> NDArray[np.float64]:
    """The volume's own matrix, before any transform above it."""
    matrix = vtk.vtkMatrix4x4()
    volume.GetIJKToRASMatrix(matrix)
    return np.array(matrix.GetData()).reshape(4, 4)
