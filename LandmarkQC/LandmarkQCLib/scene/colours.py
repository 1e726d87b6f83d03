"""Okabe and Ito's colours, which stay apart for colour-blind readers."""

from annotationqc.scene.charts import Colour

CATEGORY: dict[str, Colour] = {
    "normal": (0.60, 0.64, 0.68),
    "unsure": (0.90, 0.62, 0.0),
    "likely": (0.84, 0.37, 0.0),
}
SELECTED: Colour = (0.0, 0.45, 0.70)
SELECTED_ON_BLACK: Colour = (0.0, 0.72, 1.0)
OTHER_LANDMARKS: Colour = (0.94, 0.89, 0.26)
PREDICTED: Colour = (0.0, 0.85, 0.55)
TREND: Colour = (0.1, 0.1, 0.1)
