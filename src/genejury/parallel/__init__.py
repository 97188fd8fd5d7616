"""Work in blocks: on threads, in compiled kernels, or on a Dask cluster."""
