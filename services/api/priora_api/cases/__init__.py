"""Stored predictions: search, outcomes and erasure."""
