"""Paired landmarks: readers, variogram, screening and benchmark impact."""
