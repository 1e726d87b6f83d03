"""On the slicer-core wheel: real MRML, without the application."""

import numpy as np
import pytest

slicer = pytest.importorskip("slicer", reason="the slicer-core wheel is not installed")

import vtk  # noqa: E402

from annotationqc.errors import InputError  # noqa: E402
from annotationqc.landmarks.options import FrameQuestion  # noqa: E402
from annotationqc.landmarks.pairs import make_pairs  # noqa: E402
from annotationqc.scene.nodes import OwnedNodes  # noqa: E402
from annotationqc.scene.volumes import add_volume  # noqa: E402
from LandmarkQCLib.scene.cloud import CloudChart  # noqa: E402
from LandmarkQCLib.scene.images import LoadedImages  # noqa: E402
from LandmarkQCLib.scene.picked import case_from_nodes  # noqa: E402

POINTS = np.random.default_rng(0).uniform(2, 18, (8, 3))


@pytest.fixture
def nodes():
    return OwnedNodes(slicer.vtkMRMLScene())


def point_list(nodes, name, points):
    node = nodes.add("vtkMRMLMarkupsFiducialNode", name)
    for number, point in enumerate(points, 1):
        node.AddControlPoint(vtk.vtkVector3d(*point), f"{name}-{number}")
    return node


def test_the_chart_holds_the_paper_s_cloud_and_leaves_no_node_behind(nodes):
    before = nodes.scene.GetNumberOfNodes()
    pairs = make_pairs([[0, 0, 0], [3, 4, 0], [0, 0, 12]], [[1, 0, 0], [3, 4, 0], [0, 2, 12]])
    cloud = CloudChart(nodes)
    cloud.show(pairs, {"unsure": [], "likely": [2]}, "robust")
    table = nodes.scene.GetFirstNode("normal", "vtkMRMLTableNode").GetTable()
    drawn = [[table.GetValue(row, k).ToDouble() for k in (0, 1)] for row in range(3)]
    assert drawn == [[5, 1], [12, 5], [13, 4]]
    assert cloud.rows_at("normal", 2) == (1, 2)
    nodes.clear()
    assert nodes.scene.GetNumberOfNodes() == before


def test_an_unplaced_point_leaves_out_its_pair_and_the_others_keep_their_numbers(nodes):
    lists = point_list(nodes, "MR", POINTS), point_list(nodes, "US", POINTS + 1)
    lists[1].UnsetNthControlPointPosition(2)
    case = case_from_nodes(lists, (None, None))
    assert case.pairs.numbers == (1, 2, 4, 5, 6, 7, 8)
    assert np.allclose(case.pairs.displacements, 1)
    assert "landmark 3" in case.findings[0]


def test_points_are_checked_against_a_volume_where_its_transform_puts_it(nodes):
    lists = point_list(nodes, "MR", POINTS), point_list(nodes, "US", POINTS)
    volume = add_volume(nodes, "US", np.zeros((20, 20, 20), np.uint8), np.eye(4))
    shift = vtk.vtkTransform()
    shift.Translate(100, 0, 0)
    transform = nodes.add("vtkMRMLLinearTransformNode")
    transform.SetMatrixTransformToParent(shift.GetMatrix())
    volume.SetAndObserveTransformNodeID(transform.GetID())
    with pytest.raises(FrameQuestion, match="8 of the 8 moving points"):
        case_from_nodes(lists, (None, volume))
    lists[1].SetAndObserveTransformNodeID(transform.GetID())
    assert np.allclose(case_from_nodes(lists, (None, volume)).pairs.displacements, [100, 0, 0])


def test_an_unreadable_image_leaves_the_loaded_ones_in_the_scene(nodes, tmp_path):
    import SimpleITK as sitk

    good, bad = tmp_path / "good.nrrd", tmp_path / "bad.nrrd"
    sitk.WriteImage(sitk.Image(4, 5, 6, sitk.sitkUInt8), str(good))
    bad.write_bytes(good.read_bytes()[:-20])
    images = LoadedImages(nodes.scene)
    volume, _ = images.load((good, None), ("MR", "US"))
    with pytest.raises(InputError, match=r"bad\.nrrd"):
        images.load((None, bad), ("MR", "US"))
    assert nodes.scene.IsNodePresent(volume)
    assert images.load((None, good), ("MR", "US")) == [None, volume]
