"""Landmarks as MRML nodes, and back. Nothing here needs Qt."""
