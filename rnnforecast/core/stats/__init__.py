"""Regression and error processes, on arrays."""
