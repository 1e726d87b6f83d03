"""Widgets that both Slicer modules share."""
