"""Cross-validation, comparison and statistical tests."""
