"""Fit, score and use the models whose answer is a label or a state, not a numeric forecast."""
