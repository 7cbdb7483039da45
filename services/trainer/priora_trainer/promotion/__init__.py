"""The checks that a version must pass to enter production."""
