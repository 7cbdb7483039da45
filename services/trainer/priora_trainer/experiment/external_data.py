"""External validation and updating of a stored version, on a new table."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from priora.baselines import Baseline
from priora.model import Model
from priora.screening import screen_external
from priora.study import Study
from priora_trainer.cohort import Cohort
from priora_trainer.learning import update_model
from priora_trainer.report.builder import report_files, version_files
from priora_trainer.report.held_out import HeldOutPredictions, predict_held_out, predict_network
from priora_trainer.report.results import NETWORK, ValidationResults
from priora_trainer.report.subgroups import split_subgroups


def evaluate(
    model: Model, baselines: Mapping[str, Baseline], frame: pd.DataFrame, study: Study
) -> dict[str, bytes]:
    """The report's files. Nothing is refitted."""
    screening = screen_external(frame, study, model.codebook)
    cohort, seed = Cohort.of(screening), study.validation.seed
    predictions = {NETWORK: predict_network(model, cohort, seed)} | {
        name: predict_held_out(baseline, cohort, seed) for name, baseline in baselines.items()
    }
    folds, subgroups = [np.arange(len(cohort))], split_subgroups(frame, screening)
    results = ValidationResults("external", screening, model, folds, predictions, subgroups)
    return report_files(results)


def update(model: Model, frame: pd.DataFrame, study: Study) -> dict[str, bytes]:
    """The files of the model updated with the new rows, and cross-validated on them."""
    screening = screen_external(frame, study, model.codebook, strict=True)
    cohort, subgroups = Cohort.of(screening), split_subgroups(frame, screening)

    def updated(rows: Cohort) -> Model:
        return update_model(model, rows, study.network) if len(rows) else model

    folds = cohort.held_out(study.validation)
    by_fold = [
        predict_network(updated(cohort.without(rows)), cohort.take(rows), seed=fold)
        for fold, rows in enumerate(folds)
    ]
    pooled = {NETWORK: HeldOutPredictions.pooled(by_fold)}
    results = ValidationResults("update", screening, updated(cohort), folds, pooled, subgroups)
    return version_files(results)
