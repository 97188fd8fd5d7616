"""A grid in, a matrix out, for a table that does not say where its samples and genes are."""
