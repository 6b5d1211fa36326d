"""From times to positions on a calendar."""
