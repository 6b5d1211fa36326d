"""Errors, baselines, and whether one forecast is better than another."""
