import nibabel
import numpy as np


def test_a_radiologist_rates_resect_across_a_restart(in_slicer, shared_data):
    in_slicer("landmarks_resect.py", "-k", "not after_a_restart")
    in_slicer("landmarks_resect.py", "-k", "after_a_restart")


def test_a_reviewer_works_through_the_sample(in_slicer):
    in_slicer("landmarks_review.py")


def test_a_curator_cleans_a_dataset_and_measures_its_impact(in_slicer):
    in_slicer("landmarks_curation.py")


def test_every_way_of_opening_landmarks(in_slicer):
    in_slicer("landmarks_opening.py")


def test_a_three_rater_study_from_creation_to_export(in_slicer):
    in_slicer("landmarks_study.py", "-k", "not after_a_restart")
    in_slicer("landmarks_study.py", "-k", "after_a_restart")


def test_minc1_and_minc2_line_up_with_their_points(in_slicer, shared_data, tmp_path):
    paths = [shared_data / "landmarks" / "minc" / name for name in ("tiny.mnc", "small.mnc")]
    points, values = [], []
    for image in map(nibabel.load, paths):
        voxels = np.random.default_rng(0).integers(3, np.subtract(image.shape, 3), (7, 3))
        points.append(nibabel.affines.apply_affine(image.affine, voxels))
        values.append(image.get_fdata()[tuple(voxels.T)])
    np.save(tmp_path / "values.npy", np.transpose(values))
    (folder := tmp_path / "minc").mkdir()
    header = "MNI Tag Point File\nVolumes = 2;\nPoints ="
    np.savetxt(folder / "a.tag", np.hstack(points), header=header, footer=";", comments="")
    manifest = f"landmarks,fixed_image,moving_image\na.tag,{paths[0]},{paths[1]}\n"
    (folder / "manifest.csv").write_text(manifest, encoding="utf-8")
    in_slicer("landmarks_minc.py")
