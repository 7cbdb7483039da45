"""Fitting and scoring one classifier, for baselines, tuning and wrapper selection."""
