"""The network that forecasts numbers: its inputs, layers, readout and shipped weights."""
