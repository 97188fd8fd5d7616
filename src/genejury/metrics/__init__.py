"""AUC and its kin, their intervals and tests, and the stability of a selection."""
