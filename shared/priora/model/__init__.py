"""What a version serves: a codebook and one Bayesian network."""

from priora.model.base import CONFLICT_LIMIT, Decision, Model, RecordPosterior
from priora.model.counted import CountedModel
from priora.model.storage import load_model, model_files
from priora.model.subtypes import SubtypeModel

__all__ = [
    "CONFLICT_LIMIT",
    "CountedModel",
    "Decision",
    "Model",
    "RecordPosterior",
    "SubtypeModel",
    "load_model",
    "model_files",
]
