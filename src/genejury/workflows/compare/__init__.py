"""The workflow that compares models on the same folds."""
