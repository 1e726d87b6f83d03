"""Ratings and blinded reader studies."""
