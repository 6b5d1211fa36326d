"""Time-series forecasts from a pretrained recurrent network."""
