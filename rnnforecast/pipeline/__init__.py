"""Fit, calibrate and predict on a Panel; metrics, baselines and the model file."""
