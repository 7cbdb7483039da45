"""The model that a study gets unless it asks for another: a risk score among subtypes."""

from priora_trainer.learning.default.fit import default_strengths, fit_default_model
from priora_trainer.learning.default.updating import update_default_model

__all__ = ["default_strengths", "fit_default_model", "update_default_model"]
