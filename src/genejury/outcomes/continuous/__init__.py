"""A measured number, scored by R squared."""
