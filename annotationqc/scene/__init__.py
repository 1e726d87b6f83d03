"""MRML code that both Slicer modules share. It is handed its scene and needs no Qt."""
