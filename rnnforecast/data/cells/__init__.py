"""What a single cell or column name means."""
