"""A see-through twin of the moving image, to lay over the fixed one."""

import vtk

from annotationqc.scene.nodes import Node, OwnedNodes
from annotationqc.scene.volumes import ijk_to_ras_of, set_geometry


def add_overlay(nodes: OwnedNodes, volume: Node) -> Node:
    """Shares the volume's voxels and follows its window, so the volume itself is left as it is."""
    source = volume.GetDisplayNode()
    twin = nodes.add_displayed(volume.GetClassName(), source.GetClassName(), volume.GetName())
    display = twin.GetDisplayNode()
    display.SetAutoWindowLevel(False)
    display.SetAndObserveColorNodeID("vtkMRMLColorTableNodeYellow")
    set_geometry(twin, ijk_to_ras_of(volume))
    twin.SetAndObserveImageData(volume.GetImageData())
    twin.SetAndObserveTransformNodeID(volume.GetTransformNodeID())

    # Outside its fan an ultrasound volume holds its lowest value.
    image = volume.GetImageData()
    lowest, highest = image.GetScalarRange()
    floating = image.GetScalarType() in (vtk.VTK_FLOAT, vtk.VTK_DOUBLE)
    display.SetThreshold(lowest + ((highest - lowest) / 255 if floating else 1), highest)
    display.SetApplyThreshold(image.GetNumberOfScalarComponents() == 1)

    def follow_window() -> None:
        display.SetWindowLevel(source.GetWindow(), source.GetLevel())

    follow_window()
    nodes.observe(source, vtk.vtkCommand.ModifiedEvent, follow_window)
    return twin
