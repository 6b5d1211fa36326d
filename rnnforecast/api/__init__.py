"""The jobs, one module each, with DataFrames or paths in and DataFrames out."""
