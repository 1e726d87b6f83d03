import numpy as np

from annotationqc.agreement.maps import CaseMaps, Grid
from annotationqc.agreement.reading.stored import as_labels


def read_maps(case, scheme):
    from PIL import Image

    from annotationqc.files.images import read_image

    maps = {}
    for rater, path in case.files.items():
        if path.suffix == ".png":
            maps[rater] = as_labels(path, np.asarray(Image.open(path))[None])
            grid = Grid(maps[rater].shape)
        else:
            image = read_image(path)
            maps[rater] = as_labels(path, image.voxels)
            grid = Grid(maps[rater].shape, image.geometry.ijk_to_ras, True)
    return CaseMaps(case.name, grid, maps)
