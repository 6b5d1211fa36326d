"""Options, declared once for the command line, the Python API, jobs files and model files.

A field's name is the option's name with underscores. Nothing here imports NumPy or pandas, which
keeps `--help` quick.
"""
