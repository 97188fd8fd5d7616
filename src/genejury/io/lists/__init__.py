"""Lists of names, and ranked lists of genes."""
