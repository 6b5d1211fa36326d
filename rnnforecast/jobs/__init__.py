"""Unattended forecasting: a jobs file, run by `batch` with an archive, guards and retraining.

The process that runs a batch only supervises, and imports neither NumPy nor pandas. Each job is
one call of `run.run_job` in a worker process, which can be killed at any moment without harm.
"""
