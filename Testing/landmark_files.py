"""Small landmark files for the readers' tests, each holding known points."""

import json

import nibabel
import numpy as np

FIXED = np.array([[11.0, 22, 33], [15.5, 28, 31], [18, 21.25, 37], [12, 26, 38.5]])
MOVING = FIXED + np.array([[0.5, 0, 0.25], [0.25, 0.5, 0], [0, 0.5, 0.5], [0.5, 0.25, 0]])
LABELS = ("AC", "PC", "tip", "horn")
MIRROR = np.array([-1, -1, 1])
ORIGIN = (10, 20, 30)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def lines(template, *lists, labels=LABELS):
    rows = np.hstack(lists).tolist()
    return "".join(
        template.format(*row, label=label, n=n) + "\n"
        for n, (row, label) in enumerate(zip(rows, labels, strict=True), 1)
    )


def tag(fixed=FIXED, moving=MOVING, comments=""):
    records = lines(' {} {} {} {} {} {} "{label}"', fixed, moving).rstrip()
    return f"MNI Tag Point File\nVolumes = 2;\n{comments}\nPoints =\n{records};\n"


def fcsv(points, system="LPS", labels=LABELS):
    header = "# Markups fiducial file version = 5.6\n"
    header += f"# CoordinateSystem = {system}\n" if system else ""
    return header + lines("{n},{},{},{},0,0,0,1,1,1,0,{label},note,,2,0", points, labels=labels)


def markups(*lists, **settings):
    def markup(points):
        rows = zip(LABELS, points.tolist(), strict=True)
        placed = [{"label": label, "position": row} for label, row in rows]
        return {"type": "Fiducial", "controlPoints": placed, **settings}

    return json.dumps({"markups": [markup(points) for points in lists]})


def volume(path):
    """Half-millimetre voxels around FIXED and MOVING, and nowhere near their mirror image."""
    affine = nibabel.affines.from_matvec(np.eye(3) / 2, ORIGIN)
    path.parent.mkdir(parents=True, exist_ok=True)
    nibabel.save(nibabel.Nifti1Image(np.zeros((20, 20, 20), np.uint8), affine), path)
    return path


def indices(points):
    return (points - ORIGIN) * 2


ONE_LIST = {
    "one.tag": lambda p: (
        "MNI Tag Point File\nVolumes = 1;\nPoints =\n" + lines("{} {} {} 1 2 3", p)
    ),
    "zero.fcsv": lambda p: fcsv(p, "0"),
    "ras.FCSV": lambda p: fcsv(p, "RAS"),
    "one.fcsv": lambda p: fcsv(p * MIRROR, "1"),
    "lps.fcsv": lambda p: fcsv(p * MIRROR),
    "unstated.fcsv": lambda p: fcsv(p * MIRROR, None),
    "slicer3.fcsv": lambda p: "# numPoints = 4\n" + lines("{label},{},{},{},1,1", p),
    "lps.mrk.json": lambda p: markups(p * MIRROR),
    "ras.json": lambda p: markups(p, coordinateSystem="RAS"),
    "um.mrk.json": lambda p: markups(p * MIRROR * 1000, coordinateUnits="um"),
    "slicer.csv": lambda p: "label,l,p,s,defined\n" + lines("{label},{},{},{},1", p * MIRROR),
    "slicer.tsv": lambda p: "label\tr\ta\ts\n" + lines("{label}\t{}\t{}\t{}", p),
    "german.csv": lambda p: (
        "Punkte\n\nName;R (cm);A (cm);S (cm)\n"
        + lines("{label};{};{};{}", p / 10).replace(".", ",")
    ),
    "ants.csv": lambda p: "x,y,z,t,label\n" + lines("{},{},{},0,0", p * MIRROR),
    "elastix.txt": lambda p: "point\n4\n" + lines("{} {} {}", p * MIRROR),
}
PAIRED = {
    "two.tag": tag(),
    "two.mrk.json": markups(FIXED * MIRROR, MOVING * MIRROR),
    "two.csv": "moving_l,moving_p,moving_s,fixed_r,fixed_a,fixed_s,name\n"
    + lines("{},{},{},{},{},{},{label}", MOVING * MIRROR, FIXED),
    "outputpoints.txt": lines(
        "Point\t{n}\t; InputIndex = [ 1 2 3 ]\t; InputPoint = [ {} {} {} ]\t"
        "; OutputPoint = [ {} {} {} ]\t; Deformation = [ 0 0 0 ]",
        FIXED * MIRROR,
        MOVING * MIRROR,
    ),
}
