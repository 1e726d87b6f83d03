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
