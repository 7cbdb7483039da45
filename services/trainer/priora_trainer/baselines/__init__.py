"""Training the classifiers that a study compares with its network."""

from priora_trainer.baselines.candidate import Candidate, candidates

__all__ = ["Candidate", "candidates"]
