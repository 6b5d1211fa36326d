"""Fit, score and use classifiers: the models that give a label or forecast a state."""
