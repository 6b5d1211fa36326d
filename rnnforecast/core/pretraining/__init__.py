"""Pretraining: generated series, windows of real ones, and the run that learns from both."""
