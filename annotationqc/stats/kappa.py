"""Cohen's and Fleiss' kappa, on stacks of tables at once. An undefined kappa is NaN."""

import numpy as np
from numpy.typing import ArrayLike

from annotationqc.stats.intervals import Floats

WEIGHTINGS = ("none", "linear", "quadratic")
ONE_CATEGORY = "undefined: every rating is in one category"
_ROUNDING = 1e-13


def disagreement_weights(scale: ArrayLike, weighting: str = "none") -> Floats:
    """(C, C) costs from 0 to 1 of confusing two categories, which lie at the values in `scale`."""
    values = np.asarray(scale, dtype=float)
    if weighting == "none":
        return 1 - np.eye(len(values))
    distances = np.abs(values[:, None] - values) / (np.ptp(values) or 1)
    return distances ** {"linear": 1, "quadratic": 2}[weighting]


def chance_corrected(observed: Floats, expected: Floats) -> Floats:
    """One minus the observed over the expected disagreement; NaN where none is expected."""
    return 1 - observed / np.where(expected > _ROUNDING, expected, np.nan)


def cohen_kappa(confusions: ArrayLike, weights: Floats | None = None) -> Floats:
    """Kappa of each (..., C, C) table of counts, with `disagreement_weights` if given."""
    counts = np.asarray(confusions, dtype=float)
    costs = 1 - np.eye(counts.shape[-1]) if weights is None else weights
    total = counts.sum(axis=(-2, -1))
    total = np.where(total > 0, total, np.nan)
    observed = np.einsum("...ij,ij->...", counts, costs) / total
    expected = ((counts.sum(axis=-1) @ costs) * counts.sum(axis=-2)).sum(axis=-1) / total**2
    return chance_corrected(observed, expected)


def item_sums(counts: ArrayLike, weights: Floats | None = None) -> Floats:
    """What Fleiss' and Gwet's coefficients need of each item, from its (..., C) votes.

    The last axis holds the mean disagreement of the item's pairs of ratings, 1 if it has a pair,
    and its share of votes in each category. These add up over items and patients; multiply a row
    to count an item many times, as for a vote table's pixels.
    """
    votes = np.asarray(counts, dtype=float)
    costs = 1 - np.eye(votes.shape[-1]) if weights is None else weights
    raters = votes.sum(axis=-1, keepdims=True)
    cost = ((votes @ costs) * votes).sum(axis=-1, keepdims=True)
    disagreement = cost / np.maximum(raters * (raters - 1), 1)
    return np.concatenate([disagreement, raters > 1, votes / np.maximum(raters, 1)], axis=-1)


def disagreement_and_shares(totals: Floats) -> tuple[Floats, Floats]:
    """The observed disagreement and each category's share, from added-up `item_sums`."""
    with np.errstate(divide="ignore", invalid="ignore"):
        shares = totals[..., 2:] / totals[..., 2:].sum(axis=-1, keepdims=True)
        return totals[..., 0] / totals[..., 1], shares


def fleiss_from_sums(totals: Floats, weights: Floats | None = None) -> Floats:
    """Fleiss' kappa from added-up `item_sums`, in Gwet's form, which allows missing ratings."""
    observed, shares = disagreement_and_shares(totals)
    costs = 1 - np.eye(shares.shape[-1]) if weights is None else weights
    return chance_corrected(observed, ((shares @ costs) * shares).sum(axis=-1))
