"""The model file: its fields by name, and its migrations."""
