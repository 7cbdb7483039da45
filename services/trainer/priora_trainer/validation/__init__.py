"""Held-out predictions, which an experiment produces and a report scores."""
