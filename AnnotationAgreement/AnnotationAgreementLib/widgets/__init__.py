"""The panel and its views. They hold no arithmetic."""
