"""The study design: folds, permutations, duplicates, undeclared structure and confounding."""
