"""Forecasts of sums: over groups of series, over the horizon, or both."""
