"""Scheduled jobs: their file, one run, the history of runs, and the daemon."""
