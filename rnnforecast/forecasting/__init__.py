"""Fit, calibrate and predict numbers on a Panel; their totals, paths and alerts."""
