"""Backtests and scores for models that forecast states or give labels."""
