"""A synthetic head with folded cortex, ventricles and a tumour, as FLAIR and ultrasound see it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

Field = NDArray[np.float32]

SHAPE = (140, 184, 156)
"""Slices, rows and columns of 1 mm voxels, along S, A and R."""
ORIGIN = np.array([-77.5, -91.5, -62.0])
_BRAIN_RADII = (64.0, 78.0, 60.0)
_SULCUS_DEPTH = 28.0


@dataclass(frozen=True, eq=False)
class Brain:
    flair: Field
    echo: Field
    """How strongly each voxel scatters ultrasound."""
    tumour_centre: NDArray[np.float64]
    sulcus_floors: NDArray[np.float64]
    """RAS points where a sulcus ends, which is where landmarks are usually placed."""


def make_brain(random: np.random.Generator) -> Brain:
    s, a, r = (
        axis.astype(np.float32) + np.float32(start)
        for axis, start in zip(np.ogrid[tuple(map(slice, SHAPE))], ORIGIN[::-1], strict=True)
    )
    radius = np.sqrt(sum((x / size) ** 2 for x, size in zip((r, a, s), _BRAIN_RADII, strict=True)))
    depth = (1 - radius) * 64
    folds, patches = _smooth_noise(random, 2.1), _smooth_noise(random, 3.0)

    # Sulci are the sheets on which a smooth random field crosses zero.
    slope = np.sqrt(sum(np.square(part) for part in np.gradient(folds))) + 0.02
    floor = _SULCUS_DEPTH * (0.75 + 0.16 * patches)
    to_sulcus = np.hypot(folds / slope, np.maximum(depth - floor, 0))
    to_midline = np.hypot(r, np.maximum(16 - s, 0) * (np.abs(a) < 42))
    to_fluid = np.minimum(np.minimum(to_sulcus, to_midline), np.maximum(depth, 0))
    sulci, cortex = _inside(to_fluid, 0.7), _inside(to_fluid, 2.9)

    arch = s - 9 + a**2 / 110
    horns = ((np.abs(r) - 6.5 - a**2 / 150) / 4.8) ** 2 + (a / 34) ** 2 + (arch / 6.5) ** 2
    ventricles = _inside(5 * np.sqrt(horns), 5.0)

    centre = np.array([30.0, 12.0, 24.0]) + random.uniform(-3, 3, 3)
    x, y, z = centre.astype(np.float32)
    to_centre = np.sqrt((r - x) ** 2 + ((a - y) / 1.2) ** 2 + (s - z) ** 2) + 1.2 * patches
    tumour = _inside(to_centre / 2, 5.0)

    flair = _paint(
        95 + 2 * patches,
        (cortex, 132),
        (sulci, 28),
        (ventricles, 20),
        (tumour, 205 + 9 * folds),
        (_inside(depth, -1.5), 12),
        (_inside(depth, -6.5), 165),
        (_inside(depth, -11.0), 0),
    )
    echo = _paint(
        52 + 3 * patches,
        (cortex, 38),
        (sulci, 210),
        (_inside(5 * np.sqrt(horns), 5.8), 130),
        (ventricles, 7),
        (tumour, 112 + 7 * folds),
        (_inside(depth, -1.5), 25),
    )
    on_floor = (np.abs(folds / slope) < 0.25) & (np.abs(depth - floor) < 0.6)
    clear = (tumour < 0.01) & (horns > 2) & (to_midline > 4)
    return Brain(flair, echo, centre, np.argwhere(on_floor & clear)[:, ::-1] + ORIGIN)


def _smooth_noise(random: np.random.Generator, width: float) -> Field:
    """Unit-variance noise, made at half resolution for speed."""
    noise = random.standard_normal([size // 2 for size in SHAPE], dtype=np.float32)
    coarse = ndimage.gaussian_filter(noise, width) - ndimage.gaussian_filter(noise, 1.5 * width)
    coarse /= coarse.std()
    for axis in range(3):
        coarse = ndimage.uniform_filter1d(coarse.repeat(2, axis), 2, axis)
    return coarse


def _inside(distance: Field, edge: float) -> Field:
    """1 where `distance` is below `edge`, fading to 0 over about a voxel."""
    return np.clip(edge - distance + 0.5, 0, 1)


def _paint(base: Field, *layers: tuple[Field, float | Field]) -> Field:
    for cover, value in layers:
        base = base + cover * (value - base)
    return base.astype(np.float32)
