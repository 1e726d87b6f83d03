import numpy as np
import pytest
from landmark_files import volume, write
from landmark_layouts import NAMES, paired, placed, save_list

import annotationqc as qc
from annotationqc.doubts import Question
from annotationqc.landmarks.inspecting import inspect_landmarks

POINTS = placed(4, 3)


def save(folder, pattern, points=POINTS, raters=("AT", "GG", "MJ"), without=()):
    for case, lists in enumerate(points):
        for number, (rater, own) in enumerate(zip(raters, lists, strict=False)):
            date = f"2019{case + 1:02}{number + 10}"
            if (case, number) not in without:
                save_list(folder / pattern.format(c=case + 1, r=rater, date=date), own)
    return folder


def read(path, **options):
    found = qc.read_placements(path, qc.ReadOptions(**options))
    assert not found.doubts
    assert not found.unreadable
    return found


@pytest.mark.parametrize(
    "pattern",
    [
        "{r}/sub-{c}/sub-{c}_FID32_T1w_{r}_{date}.fcsv",
        "OAS1_000{c}_MR1_T1_{r}_1_{date}.fcsv",
        "derivatives/sub-0{c}/anat/sub-0{c}_space-T1w_desc-{r}_afids.fcsv",
        "{c}{r}.mrk.json",
        "Patient {c}/{r} ({date}).csv",
    ],
)
def test_cases_and_raters_are_found_wherever_they_stand_and_with_lists_missing(tmp_path, pattern):
    found = read(save(tmp_path, pattern, without=[(0, 0), (2, 1)]))
    assert (len(found.cases), len(found.raters), len(found)) == (4, 3, 120)
    assert np.bincount(found.rater).tolist() == [36, 36, 48]


def test_a_mean_is_no_rater_unless_it_is_asked_for(tmp_path):
    save(tmp_path, "{r}/sub-{c}.fcsv")
    save(tmp_path, "{r}/sub-{c}.fcsv", POINTS.mean(axis=1, keepdims=True), ["mean"])
    assert read(tmp_path).raters == ("AT", "GG", "MJ")
    assert "mean" in qc.read_placements(tmp_path, keep=["mean"]).raters


@pytest.mark.parametrize("centre", [np.mean, np.median])
def test_a_mean_under_another_name_is_known_by_its_points(tmp_path, centre):
    save(tmp_path, "{r}/sub-{c}.fcsv")
    save(tmp_path, "{r}/sub-{c}.fcsv", centre(POINTS, axis=1, keepdims=True).round(2), ["final"])
    assert read(tmp_path).raters == ("AT", "GG", "MJ")
    assert "mean of the others: final" in read(tmp_path).reading
    assert "final" in qc.read_placements(tmp_path, keep=["final"]).raters


def test_a_list_copied_from_another_rater_raises_a_doubt(tmp_path):
    points = POINTS.copy()
    points[1, 2] = points[1, 0]
    [doubt] = qc.read_placements(save(tmp_path, "{r}/sub-{c}.fcsv", points)).doubts
    assert "AT and MJ" in doubt.doubt
    assert doubt.subject == "sub-2"


def test_a_raters_sessions_are_repeats(tmp_path):
    points = placed(4, 4) + np.array([0, 0, 1, 1])[:, None, None] * 0.7
    save(tmp_path, "scan{c}_{r}.fcsv", points, ["AT_1", "AT_2", "GG_1", "GG_2"])
    found = read(tmp_path)
    assert (found.raters, found.repeat.max(), len(found.cases)) == (("AT", "GG"), 2, 4)


def test_lists_saved_in_two_formats_are_not_silently_repeats(tmp_path):
    for suffix in (".fcsv", ".mrk.json"):
        save(tmp_path, "sub-{c}_rater{r}" + suffix, raters="123")
    assert "copies" in qc.read_placements(tmp_path).doubts[0].remedy


@pytest.mark.parametrize("digits", [0, 2])
def test_a_table_for_each_of_many_raters_may_hold_a_list_in_each_row(tmp_path, digits):
    points = (placed(12, 11, 5)[..., :2] * 10 + 900).round(digits)
    for rater in range(11):
        rows = [
            f"{case + 1:03}," + ",".join(f"{value:.{digits}f}" for value in own[rater].ravel())
            for case, own in enumerate(points)
        ]
        write(tmp_path / f"all_{rater}.csv", "\n".join(rows))
    with pytest.raises(qc.FrameQuestion):
        qc.read_placements(tmp_path)
    found = read(tmp_path, frame="voxel")
    assert (len(found.cases), len(found.raters), found.unit) == (12, 11, "px")
    assert np.allclose(-found.points[:, :2], points.transpose(0, 2, 1, 3).reshape(-1, 2))


def test_a_long_table_may_be_2d_with_gaps_and_a_point_placed_twice(tmp_path):
    rows = [
        f"{case},{rater},{label + 1},{r},{a}"
        for (case, rater, label), (r, a) in zip(
            np.ndindex(4, 3, 12), POINTS[..., :2].reshape(-1, 2), strict=True
        )
    ]
    rows[5] = "0,0,6,NA,NA"
    rows.append(rows[0] + "1")
    found = read(write(tmp_path / "all.csv", "\n".join(["case,rater,label,r,a", *rows])))
    assert (len(found), found.dimensions, (found.repeat > 1).sum()) == (144, 2, 1)


def test_one_landmark_in_each_case_is_enough(tmp_path):
    rows = [f"c{c},{'AB'[r]},apex,{c + r / 10},2,{c}" for c in range(12) for r in (0, 1)]
    found = read(write(tmp_path / "all.csv", "\n".join(["case,rater,label,r,a,s", *rows])))
    assert (len(found.cases), found.raters, found.labels) == (12, ("A", "B"), ("apex",))


def test_a_misspelt_label_raises_a_doubt_but_another_letter_case_does_not(tmp_path):
    save(tmp_path, "{r}/sub-{c}.fcsv")
    save_list(tmp_path / "AT/sub-1.fcsv", POINTS[0, 0], ["ac ", "PC", "pinael", *NAMES[3:]])
    [doubt] = qc.read_placements(tmp_path).doubts
    assert "label pinael," in doubt.doubt


def test_an_unlabelled_list_of_another_length_is_left_out(tmp_path):
    save(tmp_path, "rater{r}/sub-{c}.txt", raters="123")
    save_list(tmp_path / "rater1/sub-2.txt", POINTS[1, 0, 1:], NAMES[1:])
    found = qc.read_placements(tmp_path)
    assert (len(found), "has 11 points" in found.unreadable[0].message) == (132, True)


def test_fixed_and_moving_lists_are_not_taken_for_raters(tmp_path):
    with pytest.raises(qc.InputError, match="annotationqc screen"):
        qc.read_placements(save(tmp_path, "case{c}_{r}.fcsv", paired(3), ["fixed", "moving"]))


def test_lists_of_different_images_are_not_taken_for_raters(tmp_path):
    with pytest.raises(Question, match="different images"):
        qc.read_placements(save(tmp_path, "skull{c}.fcsv", POINTS[:, :1] * 3))


def test_where_nothing_shows_who_the_raters_are_they_are_offered_as_an_answer(tmp_path):
    with pytest.raises(Question) as asked:
        inspect_landmarks(save(tmp_path, "K{c}_{r}.fcsv", placed(1, 9).reshape(3, 3, 12, 3)))
    found = inspect_landmarks(tmp_path, qc.ReadOptions(**asked.value.choices[-1].options))
    assert found.kind == "placements"


def test_a_manifest_names_cases_raters_patients_and_images(tmp_path):
    save(tmp_path, "{c}{r}.fcsv", POINTS / 20 + (14, 24, 34))
    image = volume(tmp_path / "scan.nii.gz")
    rows = [f"K{c},{r},{c}{r}.fcsv,P,scan.nii.gz" for c in (1, 2) for r in ("AT", "MJ")]
    write(tmp_path / "manifest.csv", "\n".join(["case,rater,file,patient,image", *rows]))
    found = read(tmp_path)
    assert (found.raters, found.patients) == (("AT", "MJ"), ("P", "P"))
    assert found.images == {"K1": image, "K2": image}


@pytest.mark.parametrize(("sides", "labels", "doubts"), [("LR", 12, 0), ("  ", 6, 1)])
def test_two_points_of_one_label_need_a_side_or_raise_a_doubt(tmp_path, sides, labels, doubts):
    rows = [
        ",".join(map(str, (case, rater, NAMES[n // 2], sides[n % 2], *POINTS[case, rater, n])))
        for case, rater, n in np.ndindex(4, 3, 12)
    ]
    path = write(tmp_path / "all.csv", "\n".join(["case,rater,label,side,r,a,s", *rows]))
    found = qc.read_placements(path)
    assert (len(found.labels), len(found.doubts)) == (labels, doubts)


def test_raters_may_spell_a_cases_name_in_their_own_ways(tmp_path):
    for rater, name in enumerate(["AT/sub-0{c}.fcsv", "GG/sub{c}.fcsv", "MJ/Sub_00{c}.fcsv"]):
        save(tmp_path, name, POINTS[:, rater:], ["one"])
    assert read(tmp_path).cases == ("sub-01", "sub-02", "sub-03", "sub-04")


def long_table(path, first_rater):
    rows = [
        f"case{case},{rater},{name},{r},{a},{s}"
        for case, lists in enumerate(POINTS)
        for rater, own in zip(("Dr Müller", "GG", "MJ"), lists, strict=True)
        for name, (r, a, s) in zip(NAMES, own, strict=False)
    ]
    rows[1] = rows[1].replace("Dr Müller", first_rater)
    path.write_text("\n".join(["case,rater,label,r,a,s", *rows]), encoding="utf-8")
    return read(path)


@pytest.mark.parametrize("typed", ["DR MÜLLER", "Dr Mu\u0308ller", "Dr\u00a0Müller", "Dr Müller."])
def test_a_name_typed_otherwise_in_one_row_is_the_same_rater(tmp_path, typed):
    found, clean = (long_table(tmp_path / "table.csv", name) for name in (typed, "Dr Müller"))
    assert [(own.case, own.rater, own.labels) for own in found.lists] == [
        (own.case, own.rater, own.labels) for own in clean.lists
    ]


def test_a_rater_who_placed_one_labelled_point_is_compared_on_it(tmp_path):
    found = long_table(tmp_path / "table.csv", "ZZ")
    assert [len(own.labels) for own in found.lists if own.rater == "ZZ"] == [1]
