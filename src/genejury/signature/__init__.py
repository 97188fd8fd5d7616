"""The default recipe: damp shared factors, pick genes, weigh them and calibrate."""
