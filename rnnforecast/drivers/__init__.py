"""Columns that explain the target: their effects are taken out, forecast around, and put back."""
