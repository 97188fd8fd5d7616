"""One workflow for each command: from a cohort to results and their files."""
