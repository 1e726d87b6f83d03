"""The panel and its views. Nothing here computes."""
