"""Images in, with their place in RAS."""

from pathlib import Path
from typing import Any

import numpy as np

from annotationqc.errors import InputError
from annotationqc.files.folders import suffix_of
from annotationqc.files.geometry import LPS_TO_RAS, Geometry, Image

__all__ = ["IMAGE_SUFFIXES", "Geometry", "Image", "read_geometry", "read_image"]

_ITK_READERS = {
    ".nii": "NiftiImageIO",
    ".nii.gz": "NiftiImageIO",
    ".nrrd": "NrrdImageIO",
    ".seg.nrrd": "NrrdImageIO",
    ".nhdr": "NrrdImageIO",
    ".mha": "MetaImageIO",
    ".mhd": "MetaImageIO",
}
IMAGE_SUFFIXES = tuple(_ITK_READERS)


def read_geometry(path: Path) -> Geometry:
    """From the header alone."""
    return _open(path)[1]


def read_image(path: Path) -> Image:
    import SimpleITK as sitk

    reader, geometry = _open(path)
    try:
        voxels = sitk.GetArrayFromImage(reader.Execute())
    except RuntimeError as error:
        raise InputError(f"{path}: the image is damaged or cut off.") from error
    return Image(voxels[None] if reader.GetDimension() == 2 else voxels, geometry)


def _open(path: Path) -> tuple[Any, Geometry]:
    import SimpleITK as sitk

    reader = sitk.ImageFileReader()
    reader.SetFileName(str(path))
    reader.SetImageIO(_ITK_READERS.get(suffix_of(path), ""))
    try:
        reader.ReadImageInformation()
    except RuntimeError as error:
        raise InputError(f"{path}: not a readable image.") from error
    n = reader.GetDimension()
    if n not in (2, 3):
        raise InputError(f"{path}: has {n} dimensions; only 2 or 3 can be used.")
    matrix = np.eye(4)
    matrix[:n, :n] = np.reshape(reader.GetDirection(), (n, n)) * reader.GetSpacing()
    matrix[:n, 3] = reader.GetOrigin()
    return reader, Geometry((*reader.GetSize(), 1)[:3], LPS_TO_RAS @ matrix)
