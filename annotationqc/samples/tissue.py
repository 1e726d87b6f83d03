"""A synthetic tissue core that looks like H&E, with glands drawn by their Gleason pattern."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter

from annotationqc.agreement.maps import LabelMap

_GLASS = (238, 234, 241)
_STROMA = np.array([226, 137, 168])
_CYTOPLASM = {1: (205, 150, 196), 3: (178, 116, 176), 4: (168, 108, 170), 5: (160, 100, 160)}
_NUCLEUS = np.array([84, 46, 120])
# A gland's radius, and the distance between glands in radii, in a core of 1000 pixels.
_GLANDS = {1: (38, 2.3), 3: (15, 2.2), 4: (27, 1.5), 5: (9, 1.3)}


def smooth_noise(random: np.random.Generator, side: int, cells: int) -> NDArray[np.float32]:
    """Of about unit size, with `cells` hills and valleys across."""
    coarse = Image.fromarray(random.normal(size=(cells, cells)).astype(np.float32))
    return np.asarray(coarse.resize((side, side), Image.Resampling.BICUBIC))


def stain(patterns: LabelMap, core: NDArray[np.bool_], random: np.random.Generator) -> Image.Image:
    side = len(patterns)
    rows, columns = np.ogrid[:side, :side]
    swirl = 0.3 * (rows + columns) + 22 * smooth_noise(random, side, 7)
    fibres = np.sin(swirl + 1.6 * smooth_noise(random, side, side // 9))
    shade = 6 * fibres + 6 * smooth_noise(random, side, 30) + 7 * smooth_noise(random, side, 300)
    picture = Image.fromarray(
        np.clip(_STROMA + shade[..., None] * (0.7, 1.5, 1), 0, 255).astype("u1")
    )
    draw = ImageDraw.Draw(picture)
    for x, y in random.uniform(0, side, (1800, 2)):
        _nucleus(draw, x, y, 1.1, random)
    for pattern, (per_mille, distance) in _GLANDS.items():
        radius = per_mille * (side / 1000)
        for x, y in _places(patterns == pattern, radius * distance, random):
            _gland(draw, pattern, np.array([x, y]), radius * random.uniform(0.75, 1.1), random)
    picture.paste(_GLASS, mask=Image.fromarray(~core))
    grain = 4 * smooth_noise(random, side, side // 2)[..., None]
    blurred = np.asarray(picture.filter(ImageFilter.GaussianBlur(0.6)))
    return Image.fromarray(np.clip(blurred + grain * core[..., None], 0, 255).astype("u1"))


def _places(
    mask: NDArray[np.bool_], step: float, random: np.random.Generator
) -> NDArray[np.float64]:
    """A shaken honeycomb of points in the mask."""
    x, y = np.meshgrid(np.arange(0, len(mask), step), np.arange(0, len(mask), 0.87 * step))
    x[::2] += step / 2
    points = np.column_stack([x.ravel(), y.ravel()]) + random.normal(0, step / 7, (x.size, 2))
    column, row = points.clip(0, len(mask) - 1).astype(int).T
    return np.asarray(points[mask[row, column]])


def _gland(
    draw: ImageDraw.ImageDraw,
    pattern: int,
    centre: NDArray[np.float64],
    radius: float,
    random: np.random.Generator,
) -> None:
    """Benign: wide and folded. 3: small and apart. 4: fused and sieve-like. 5: sheets of cells."""
    angles = np.linspace(0, 2 * np.pi, max(int(radius * 1.3), 8), endpoint=False)
    phases = random.uniform(0, 2 * np.pi, 3)
    reach = radius * (
        1 + 0.2 * np.sin(2 * angles + phases[0]) + 0.1 * np.sin(3 * angles + phases[1])
    )
    spokes = reach[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    draw.polygon((centre + spokes).ravel().tolist(), fill=_CYTOPLASM[pattern])
    if pattern in (1, 3):
        folds = 0.62 + 0.13 * np.sin(7 * angles + phases[2])[:, None] if pattern == 1 else 0.4
        draw.polygon((centre + folds * spokes).ravel().tolist(), fill=_GLASS)
        cells = (
            centre + (0.9 if pattern == 1 else 0.8) * spokes + random.normal(0, 0.6, spokes.shape)
        )
    else:
        cells = centre + random.uniform(-0.8, 0.8, (int(radius**2 / 15) + 1, 2)) * radius
    for x, y in cells:
        _nucleus(draw, x, y, 1.5 if pattern == 1 else 1.8, random)
    for x, y in centre + random.uniform(-0.6, 0.6, (4 if pattern == 4 else 0, 2)) * radius:
        wide, high = random.uniform(0.1, 0.24, 2) * radius
        draw.ellipse((x - wide, y - high, x + wide, y + high), fill=_GLASS)


def _nucleus(
    draw: ImageDraw.ImageDraw, x: float, y: float, radius: float, random: np.random.Generator
) -> None:
    pale = random.random()
    wide, high = radius * (0.7 + 0.6 * pale), radius * (1.2 - 0.4 * pale)
    colour = tuple((_NUCLEUS + int(40 * pale)).tolist())
    draw.ellipse((x - wide, y - high, x + wide, y + high), fill=colour)
