"""Formats that say where their samples and genes are, one a file."""
