"""Files in, a Cohort out; and results out, as files.

`read` leads. `tables` turns a file into a grid of cells, `formats` or else `layout` finds the
`Matrix` in it, and `samples` adds the sheet, classes, groups and batches.
"""
