"""How far a forecast deserves trust: backtests, scores, tuning and diagnosis."""
