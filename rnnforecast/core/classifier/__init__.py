"""One network that labels sequences, labels their steps, or forecasts their states."""
