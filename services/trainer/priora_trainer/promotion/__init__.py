"""The checks that a version must pass to be promoted to production."""
