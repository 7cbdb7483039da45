"""Trains and validates the models of a study."""

from priora_trainer.experiment.cross_validation import Experiment

__all__ = ["Experiment"]
