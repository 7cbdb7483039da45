"""Cautions about the fitted model and its scores. The limits are judgements."""

import math
from collections.abc import Iterator

from priora.model import CountedModel
from priora.screening.cautions import Caution
from priora.text.phrases import counted, listed
from priora_trainer.report.results import NETWORK, ReportSection, ValidationResults

_MIN_PATIENTS_PER_ROW = 2  # of a conditional probability table, on average
_MIN_SLOPE = 0.8  # 1 is ideal; a milder fault shows only in the calibration curve
_MIN_AUC_GAIN = 0.01  # a smaller lead is no reason to prefer a baseline
_MANY_BASELINES = 6  # the optimism of the best score grows with their number


def model_cautions(results: ValidationResults) -> Iterator[Caution]:
    tables = results.model.network.tables
    largest = max(sorted(tables), key=lambda name: math.prod(tables[name].shape[:-1]))
    combinations, patients = math.prod(tables[largest].shape[:-1]), len(results.cohort)
    from_counts = results.training and isinstance(results.model, CountedModel)
    if from_counts and combinations > patients / _MIN_PATIENTS_PER_ROW:
        yield Caution(
            "sparse_table",
            f"The cohort is too small for its model: the table of {largest!r} has "
            f"{combinations:,} rows for {counted(patients, 'patient')}, so most of them rest on "
            "few patients or none. Give it fewer parents, or its parents fewer states.",
            (largest,),
        )
    if refused := math.ceil(results.predictions[NETWORK].impossible / results.repeats):
        yield Caution(
            "impossible_rows",
            f"The network gives probability zero to the findings of {counted(refused, 'row')} "
            "that it had not seen, and the service would refuse them. They were scored at the "
            "base rate. Smoothing avoids this.",
        )


def score_cautions(performance: ReportSection) -> Iterator[Caution]:
    network, differences = performance["scores"][NETWORK], performance["differences"]
    if network["auc"]["low"] <= 0.5:
        yield Caution(
            "no_signal",
            "The interval of the network's AUC reaches down to 0.5: these rows do not show that "
            "it tells the classes apart better than chance.",
        )
    elif network["log_loss"]["value"] >= performance["base_rate"]["log_loss"]:
        yield Caution(
            "worse_than_base_rate",
            "The network's log loss is no better than that of always answering with the classes' "
            "shares. It ranks patients, but its probabilities should not be used as they are.",
        )
    slopes = {
        state: curves["classifiers"][NETWORK]["calibration"]["slope"]
        for state, curves in performance["curves"].items()
    }
    extreme = {state: fit["value"] for state, fit in slopes.items() if fit["high"] < _MIN_SLOPE}
    if extreme and network["auc"]["low"] > 0.5:
        yield Caution(
            "overconfident",
            f"The network's probabilities of {listed(extreme)} are too extreme: the "
            f"calibration slope is as low as {min(extreme.values()):.2f}, where 1 is right.",
        )
    if better := [name for name, gap in differences.items() if gap["auc"]["low"] > _MIN_AUC_GAIN]:
        yield Caution(
            "better_baseline",
            f"On complete records, the AUC of {listed(better)} is clearly above the network's.",
        )
    if len(differences) >= _MANY_BASELINES:
        yield Caution(
            "many_candidates",
            f"{len(differences)} baselines were scored on the same rows. Each score is honest, "
            "but the best of them is partly luck. Confirm it on another cohort.",
        )
