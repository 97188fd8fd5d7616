"""AUC and its kin, and the stability of a selection."""
