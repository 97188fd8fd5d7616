"""Folds, counts, permutations and seeds, and what runs them: kernels and clusters."""
