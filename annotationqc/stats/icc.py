"""Shrout and Fleiss' six intraclass correlations, with missing ratings allowed.

The variances come from Henderson's method III (fitting constants), which on a complete table is
the usual analysis of variance.
"""

import numpy as np

from annotationqc.stats.intervals import Floats

ICC_FORMS = ("icc_1_1", "icc_2_1", "icc_3_1", "icc_1_k", "icc_2_k", "icc_3_k")
_SCALARS = 5
_ROUNDING = 1e-9


def standardised(ratings: Floats) -> Floats:
    """Around 0 with a spread of 1, which changes no ICC and keeps sums of squares exact."""
    given = ratings[~np.isnan(ratings)]
    return (ratings - given.mean()) / (given.std() or 1) if given.size else ratings


def icc_sums(ratings: Floats) -> Floats:
    """Sums that add up over items, from (items, raters) `standardised` ratings with NaN gaps."""
    ratings = ratings[(~np.isnan(ratings)).sum(axis=1) > 1]
    given = (~np.isnan(ratings)).astype(float)
    values = np.nan_to_num(ratings)
    counts = given.sum(axis=1, keepdims=True)
    deviations = given * (values - values.sum(axis=1, keepdims=True) / counts)
    design = np.diag(given.sum(axis=0)) - (given / counts).T @ given
    scalars = (np.ones_like(counts), counts**2, 1 / counts, values**2, deviations**2)
    by_rater = [part.sum(axis=0) for part in (given, values, deviations)]
    return np.concatenate([[part.sum() for part in scalars], *by_rater, design.ravel()])


def icc_from_sums(totals: Floats, raters: int) -> Floats:
    """The ICC_FORMS, along a new last axis, from added-up `icc_sums`."""
    scalars, counts, sums, deviations, design = np.split(
        totals, _SCALARS + raters * np.arange(4), axis=-1
    )
    items, squared_counts, inverse_counts, squares, within_items = np.moveaxis(scalars, -1, 0)
    ratings = counts.sum(axis=-1)

    within = within_items / (ratings - items)
    between = (squares - sums.sum(axis=-1) ** 2 / ratings - within_items) / (items - 1)
    one_way = (between - within) * (items - 1) / (ratings - squared_counts / ratings)

    sizes, axes = np.linalg.eigh(design.reshape(*design.shape[:-1], raters, raters))
    estimable = sizes > _ROUNDING * ratings[..., None]
    along = np.einsum("...ij,...i->...j", axes, deviations)
    rater_squares = np.where(estimable, along**2 / sizes, 0).sum(axis=-1)
    rater_freedom = estimable.sum(axis=-1)
    error_freedom = ratings - items - rater_freedom
    error = (within_items - rater_squares) / np.where(error_freedom > 0, error_freedom, np.nan)
    rater = (rater_squares - rater_freedom * error) / (ratings - items)
    within_raters = squares - (sums**2 / np.maximum(counts, 1)).sum(axis=-1)
    two_way = within_raters / (ratings - (counts > 0).sum(axis=-1)) - error

    signal = np.stack([one_way, two_way, two_way] * 2, axis=-1)
    noise = np.stack([within, rater + error, error], axis=-1)
    noise = np.concatenate([noise, noise * (inverse_counts / items)[..., None]], axis=-1)
    defined = (signal + noise > _ROUNDING) & (items[..., None] > 1)
    return signal / np.where(defined, signal + noise, np.nan)
