"""Synthetic data, generated on the spot."""
