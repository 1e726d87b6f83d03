"""Gwet's AC1 and AC2, and Krippendorff's alpha, from sums that add up over items."""

import numpy as np

from annotationqc.stats.intervals import Floats
from annotationqc.stats.kappa import chance_corrected, disagreement_and_shares


def gwet_from_sums(totals: Floats, weights: Floats) -> Floats:
    """AC1, or AC2 with graded `disagreement_weights`, from added-up `kappa.item_sums`."""
    observed, shares = disagreement_and_shares(totals)
    categories = len(weights)
    spread = (shares * (1 - shares)).sum(axis=-1)
    chance = (1 - weights).sum() * spread / (categories * (categories - 1))
    return chance_corrected(observed, 1 - chance)


def coincidences(votes: Floats) -> Floats:
    """Krippendorff's (C, C) matrix of pairable values, from (items, C) votes."""
    pairable = votes[votes.sum(axis=1) > 1]
    weighted = pairable / (pairable.sum(axis=1, keepdims=True) - 1)
    return weighted.T @ pairable - np.diag(weighted.sum(axis=0))


def krippendorff_alpha(matrices: Floats, scale: Floats, metric: str) -> Floats:
    """Alpha of (..., C, C) `coincidences`, for categories at the ascending values in `scale`.

    The metric is "none" (nominal), "ordinal", "interval" or "ratio".
    """
    used = matrices.sum(axis=-1)
    places = used.cumsum(axis=-1) - used / 2 if metric == "ordinal" else scale
    costs = (places[..., :, None] - places[..., None, :]) ** 2
    if metric == "none":
        costs = np.sign(costs)
    elif metric == "ratio":
        costs = costs / np.where(costs > 0, (scale[:, None] + scale) ** 2, 1)
    costs = costs / costs.max(axis=(-2, -1), keepdims=True)
    total = used.sum(axis=-1)
    observed = (matrices * costs).sum(axis=(-2, -1)) / total
    by_chance = (used[..., :, None] * used[..., None, :] * costs).sum(axis=(-2, -1))
    return chance_corrected(observed, by_chance / (total * (total - 1)))
