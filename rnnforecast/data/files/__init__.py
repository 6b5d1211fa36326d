"""From the bytes of one file to a table."""
