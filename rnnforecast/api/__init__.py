"""What the commands do, with DataFrames or paths in and DataFrames out."""
