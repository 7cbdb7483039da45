"""A new version from an earlier one and new rows, validated on those rows."""

import pandas as pd

from priora.model import Model
from priora.screening import screen_external
from priora.study import Study
from priora_trainer.cohort import Cohort
from priora_trainer.learning import update_model
from priora_trainer.report import NETWORK, Evidence, subgroups, version_files
from priora_trainer.validation.held_out import Examination, examine_network


def update(model: Model, frame: pd.DataFrame, study: Study) -> dict[str, bytes]:
    """The version's files. Each fold is answered by the model updated with the other folds."""
    screening = screen_external(frame, study, model.codebook, strict=True)
    cohort, divisions = Cohort.of(screening), subgroups(frame, screening)

    def updated(rows: Cohort) -> Model:
        return update_model(model, rows, study.network) if len(rows) else model

    folds = cohort.held_out(study.validation)
    examination = Examination.joined(
        [
            examine_network(updated(cohort.without(rows)), cohort.take(rows), fold)
            for fold, rows in enumerate(folds)
        ]
    )
    return version_files(
        Evidence("update", screening, updated(cohort), folds, {NETWORK: examination}, divisions)
    )
