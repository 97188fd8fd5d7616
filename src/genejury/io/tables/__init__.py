"""A path in, a grid of cells out: text, Excel and Parquet."""
