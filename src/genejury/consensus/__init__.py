"""Many rankings in, one ranking and a size out."""
