"""Searches that judge sets of genes: CFS, Consistency and INTERACT."""
