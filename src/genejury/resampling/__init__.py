"""Folds, counts, permutations, seeds, and blocks of work on threads."""
