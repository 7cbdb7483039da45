"""External validation: a stored version on a table that it has never seen."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from priora.baselines import Baseline
from priora.model import Model
from priora.screening import screen_external
from priora.study import Study
from priora_trainer.cohort import Cohort
from priora_trainer.report import NETWORK, Evidence, report_files, subgroups
from priora_trainer.validation.held_out import examine, examine_network


def evaluate(
    model: Model, baselines: Mapping[str, Baseline], frame: pd.DataFrame, study: Study
) -> dict[str, bytes]:
    """`report.json` and `report.html`. Nothing is refitted."""
    screening = screen_external(frame, study, model.codebook)
    cohort, seed = Cohort.of(screening), study.validation.seed
    examinations = {NETWORK: examine_network(model, cohort, seed)} | {
        name: examine(baseline.probabilities, cohort, seed) for name, baseline in baselines.items()
    }
    everyone, divisions = [np.arange(len(cohort))], subgroups(frame, screening)
    return report_files(Evidence("external", screening, model, everyone, examinations, divisions))
