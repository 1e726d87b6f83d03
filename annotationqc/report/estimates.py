"""An estimate and its interval in words."""

import math

from annotationqc.stats.intervals import Estimate


def estimate_text(estimate: Estimate, digits: int = 2) -> str:
    """Such as "0.61 (0.48 to 0.74)", with more digits where the limits would look the same."""
    if math.isnan(estimate.value):
        return "n/a"
    for shown in range(digits, digits + 4):
        value, low, high = (
            _rounded(number, shown) for number in (estimate.value, estimate.low, estimate.high)
        )
        if low != high:
            return f"{value} ({low} to {high})"
    return _rounded(estimate.value, digits)


def _rounded(number: float, digits: int) -> str:
    return f"{round(number, digits) + 0.0:.{digits}f}"  # Never -0.00.
