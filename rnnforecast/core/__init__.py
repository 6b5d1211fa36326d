"""The model: arrays in, arrays out. No pandas, printing or user files."""
