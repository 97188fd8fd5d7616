"""Files in, a Cohort out."""
