"""Cautions that follow from the fitted model and from its scores."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from priora.model import CountedModel
from priora.screening.cautions import Caution
from priora.text.phrases import counted, listed
from priora_trainer.report.evidence import NETWORK, Evidence

_MANY_CANDIDATES = 6


def model_cautions(evidence: Evidence) -> Iterator[Caution]:
    tables = evidence.model.network.tables
    largest = max(sorted(tables), key=lambda name: math.prod(tables[name].shape[:-1]))
    combinations, patients = math.prod(tables[largest].shape[:-1]), len(evidence.cohort)
    counted_rows = evidence.development and isinstance(evidence.model, CountedModel)
    if counted_rows and combinations > patients / 2:
        yield Caution(
            "sparse_table",
            f"The cohort is too small for its model: the table of {largest!r} has "
            f"{combinations:,} rows for {counted(patients, 'patient')}, so most of them rest on "
            "few patients or none. Give it fewer parents, or its parents fewer states.",
            (largest,),
        )
    if refused := math.ceil(evidence.examinations[NETWORK].refused / evidence.repeats):
        yield Caution(
            "impossible_rows",
            f"The network gives probability zero to the findings of {counted(refused, 'row')} "
            "that it had not seen, and the service would refuse them. They were scored at the "
            "base rate. Smoothing avoids this.",
        )


def score_cautions(performance: Mapping[str, Any]) -> Iterator[Caution]:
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
    extreme = {state: slope["value"] for state, slope in slopes.items() if slope["high"] < 0.8}
    if extreme and network["auc"]["low"] > 0.5:
        yield Caution(
            "overconfident",
            f"The network's probabilities of {listed(extreme)} are too extreme: the "
            f"calibration slope is as low as {min(extreme.values()):.2f}, where 1 is right.",
        )
    if better := [name for name, gaps in differences.items() if gaps["auc"]["low"] > 0.01]:
        yield Caution(
            "better_baseline",
            f"On complete records, the AUC of {listed(better)} is clearly above the network's.",
        )
    if len(differences) >= _MANY_CANDIDATES:
        yield Caution(
            "many_candidates",
            f"{len(differences)} baselines were scored on the same rows. Each score is honest, "
            "but the best of them is partly luck. Confirm it on another cohort.",
        )
