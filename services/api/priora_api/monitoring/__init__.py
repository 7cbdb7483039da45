"""Traffic, drift and live accuracy of the models in production."""
