"""Draws the extension's icon and LandmarkQC's: python Resources/make_icons.py"""

from pathlib import Path

from PIL import Image, ImageDraw

ROOT = Path(__file__).resolve().parents[1]
SCALE = 4


def disc(
    pen: ImageDraw.ImageDraw, x: int, y: int, radius: int, colour: str, width: int = 0
) -> None:
    box = [SCALE * value for value in (x - radius, y - radius, x + radius, y + radius)]
    pen.ellipse(box, None if width else colour, colour, SCALE * width)


def cloud_icon(path: Path, with_tick: bool) -> None:
    picture = Image.new("RGBA", (128 * SCALE,) * 2)
    pen = ImageDraw.Draw(picture)
    pen.rounded_rectangle((0, 0, *picture.size), 22 * SCALE, "#14283c")
    for x, y in (
        (22, 106),
        (38, 96),
        (54, 102),
        (60, 84),
        (78, 90),
        (88, 70),
        (106, 76),
        (108, 56),
    ):
        disc(pen, x, y, 6, "#9fc4de")
    disc(pen, 40, 38, 8, "#f08030")
    disc(pen, 40, 38, 21, "#f08030", 5)
    if with_tick:
        corners = [SCALE * value for value in (74, 30, 87, 43, 112, 16)]
        pen.line(corners, "#2fd39a", 8 * SCALE, joint="curve")
    picture.resize((128, 128), Image.Resampling.LANCZOS).save(path)


if __name__ == "__main__":
    cloud_icon(ROOT / "Resources" / "AnnotationQC.png", with_tick=True)
    cloud_icon(ROOT / "LandmarkQC" / "Resources" / "Icons" / "LandmarkQC.png", with_tick=False)
