"""What a case's two images have in common around its landmarks, learnt from a sample of them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annotationqc.landmarks.pairs import LandmarkPairs, Points
from annotationqc.landmarks.screening.patches import Block, Mask
from annotationqc.landmarks.screening.similarity import Matcher
from annotationqc.landmarks.screening.variogram import Rows

FEWEST_SEEN = 4
CONVINCING = 4.0
"""Standard errors by which the marks have to match better than their surroundings."""
STRONG = 0.45
"""A similarity that images of different modalities seldom reach."""
_SAMPLE = 100


@dataclass(frozen=True, eq=False)
class Survey:
    matcher: Matcher
    rows: Rows
    maps: Block
    """By row of the sample, measure (shading, edges) and shift from the moving point."""

    @classmethod
    def of(cls, matcher: Matcher, pairs: LandmarkPairs, most: int = _SAMPLE) -> Survey:
        rows = sample_rows(len(pairs), most)
        maps = [matcher.similarity(pairs.fixed[row], pairs.moving[row]) for row in rows]
        return cls(matcher, rows, np.array(maps))

    @property
    def middle(self) -> int:
        """The shift of zero."""
        return int(self.maps.shape[2] // 2)

    @cached_property
    def seen(self) -> Mask:
        """The landmarks at which both images show some structure."""
        return np.asarray(self.maps[:, :, self.middle].any(axis=1))

    @cached_property
    def _standardised(self) -> Block:
        maps = self.maps[self.seen]
        return (maps - maps.mean(axis=2, keepdims=True)) / (maps.std(axis=2, keepdims=True) + 1e-6)

    def strength(self, shift: int) -> Points:
        """For each measure, the standard errors by which this shift matches better than others."""
        count = max(int(self.seen.sum()), 1)
        return np.asarray(self._standardised[:, :, shift].sum(axis=0) / np.sqrt(count), float)

    def weights(self, shift: int) -> Block:
        """Of the measures that single out this shift. Shading may be reversed, as MR's is in US."""
        shading, edges = self.strength(shift) * (self.seen.sum() >= FEWEST_SEEN)
        signs = np.array([np.sign(shading) * (abs(shading) >= CONVINCING), edges >= CONVINCING])
        return np.asarray(signs / max(np.abs(signs).sum(), 1), np.float32)

    def typical(self, weights: Block, shift: int) -> float:
        """The median similarity at this shift."""
        return float(np.median(self.maps[self.seen, :, shift] @ weights)) if self.seen.any() else 0

    def best_shift(self) -> int:
        """The one shift of all moving points at which the images match best."""
        shading, edges = self.maps.sum(axis=0)
        either_sign = np.stack([edges + shading, edges - shading])
        return int(either_sign.max(axis=0).argmax()) if self.seen.any() else self.middle


def sample_rows(count: int, most: int) -> Rows:
    return np.linspace(0, count - 1, min(count, most)).astype(np.intp)
