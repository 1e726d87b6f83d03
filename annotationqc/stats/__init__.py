"""Agreement coefficients and their intervals."""
