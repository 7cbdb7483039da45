"""Bucket elimination in numba: select the relevant factors, plan, then eliminate."""
