"""Normalising raw values, and wording messages."""
