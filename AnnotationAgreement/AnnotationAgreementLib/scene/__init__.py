"""MRML code. It is handed its scene and needs no Qt."""
