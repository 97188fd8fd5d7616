"""Matrix, labels and counts in, gene scores out."""
