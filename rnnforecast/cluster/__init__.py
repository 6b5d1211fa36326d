"""Work spread over a Dask cluster. Dask itself is imported only when a scheduler is named."""
