"""Many models on the same folds, the nested score of picking one, and their differences."""
