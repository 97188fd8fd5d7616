"""Two or more classes, scored by the AUC."""
