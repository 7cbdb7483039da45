"""Fits a model to a cohort, to an expert's knowledge or to both. Start at `learner`."""

from priora_trainer.learning.dataframe_structure import learn_structure
from priora_trainer.learning.expert import expert_model
from priora_trainer.learning.learner import learn_model
from priora_trainer.learning.strengths import arc_strengths
from priora_trainer.learning.updating import update_model

__all__ = ["arc_strengths", "expert_model", "learn_model", "learn_structure", "update_model"]
