"""Where a view finds the application's `PredictionService`."""

from flask import current_app

from priora_api.predictions.service import PredictionService


def prediction_service() -> PredictionService:
    service: PredictionService = current_app.extensions["predictions"]
    return service
