"""Run cells in processes that can be killed, here or on a Dask cluster."""
