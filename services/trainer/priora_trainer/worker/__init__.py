"""Runs jobs on Celery, one leased step at a time."""
