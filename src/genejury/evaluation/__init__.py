"""Cross-validation of one procedure, and all that is needed to judge it."""
