"""Quality control for the hand-made annotations that algorithms are ranked against."""

__version__ = "0.1.0"
