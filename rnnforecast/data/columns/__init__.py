"""From whole columns to numbers, times and roles."""
