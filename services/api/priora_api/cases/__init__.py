"""Stored predictions and what becomes of them: search, outcomes and erasure."""
