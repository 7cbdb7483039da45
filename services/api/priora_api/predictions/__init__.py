"""Predictions: `PredictionService`, and its own HTTP routes."""
