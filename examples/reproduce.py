"""Compares three papers' figures with Priora's, under their protocols and nested cross-validation.

    python examples/reproduce.py als
    python examples/reproduce.py parkinson parkinson_voice.csv
    python examples/reproduce.py ms ms_conversion.csv

The published protocols leak: they select or tune on the rows that they score, or put one person in
both the training and the test set. They exist only here, and no study file can ask for them.
"""

import argparse
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import priora
from priora import scores
from priora.baselines import Baseline
from priora.model import load_model
from priora.study import Study, load_study, read_study
from priora.study.baselines import Tuning
from priora.study.network import NetworkPlan
from priora.tables import read_table
from priora_trainer.baselines import Candidate, candidates
from priora_trainer.cohort import Cohort
from priora_trainer.experiment import Experiment
from priora_trainer.selection import select_findings

type Row = Sequence[str]

ALS_TABLE = Path(priora.__file__).parent / "demo" / "als_synthetic.csv"
ALS_ACCURACY = {
    "network": 0.887,
    "mlp": 0.828,
    "logistic_regression": 0.819,
    "naive_bayes": 0.799,
    "j48": 0.804,
    "svm_linear": 0.828,
    "kstar": 0.838,
    "knn": 0.809,
}
MS_AUC = {"logistic_regression": "0.892", "gradient_boosting": "0.931 (CatBoost)"}
WRAPPER = {
    "method": "wrapper",
    "classifier": "knn",
    "parameters": {"k": 1},
    "objective": "accuracy",
}
SHUFFLES = 5


def als(frame: pd.DataFrame) -> Iterator[Row]:
    study = example("als")
    default = replace(study, network=NetworkPlan(), baselines=())
    yield "Accuracy", "Published", "On its own training rows", "Held out"
    for plan in (study, default):
        files, cohort = train(frame, plan), Experiment(frame, plan).cohort
        for name, held_out in json.loads(files["report.json"])["scores"].items():
            own = scores.accuracy(cohort.labels, predict(files, name, cohort))
            titles = (name, str(ALS_ACCURACY[name])) if plan is study else ("default network", "")
            yield *titles, f"{own:.3f}", estimate(held_out["accuracy"])


def parkinson(frame: pd.DataFrame) -> Iterator[Row]:
    people = pd.factorize(frame["ID"])[0]
    diagnoses = frame["Status"].groupby(people).first().to_numpy()
    shuffled = frame.assign(Status=np.random.default_rng(0).permutation(diagnoses)[people])
    greedy, swarm = ({**WRAPPER, "search": s} for s in ("greedy_stepwise", "particle_swarm"))
    yield "Accuracy", "Published", "Published protocol", "Honest protocol"
    for title, published, table, classifier, selection in (
        ("Naive Bayes", "0.829", frame, "naive_bayes", "none"),
        ("1-NN", "", frame, "knn", "none"),
        ("1-NN, best-first wrapper", "0.883", frame, "knn", WRAPPER),
        ("1-NN, greedy wrapper", "", frame, "knn", greedy),
        ("1-NN, particle swarm wrapper", "", frame, "knn", swarm),
        ("1-NN, best-first wrapper, diagnoses shuffled", "", shuffled, "knn", WRAPPER),
    ):
        study = example("parkinson", baselines=[classifier], selection=selection)
        runs = [selected_on_all_rows(table, study, seed) for seed in range(SHUFFLES)]
        leaky = f"{np.mean(runs):.3f} ({min(runs):.3f} to {max(runs):.3f})"
        yield title, published, leaky, estimate(nested_scores(table, study)[classifier]["accuracy"])
    network = nested_scores(frame, example("parkinson", baselines=[]))["network"]
    yield "Default network", "", "", estimate(network["accuracy"])


def ms(frame: pd.DataFrame) -> Iterator[Row]:
    study = example("ms")
    cohort, held_out = Experiment(frame, study).cohort, nested_scores(frame, study)
    yield "AUC", "Published", "Published protocol", "Honest protocol"
    yield "network", "", "", estimate(held_out["network"]["auc"])
    for candidate in candidates(study):
        name, leaky = candidate.name, tuned_on_all_rows(cohort, candidate, study)
        yield name, MS_AUC.get(name, ""), f"{leaky:.3f}", estimate(held_out[name]["auc"])


def selected_on_all_rows(frame: pd.DataFrame, study: Study, seed: int) -> float:
    """Accuracy as Saeed et al. measure it: select first, then split recordings into folds."""
    cohort = Experiment(frame, study).cohort
    cohort = replace(cohort, groups=np.arange(len(cohort)))
    chosen = select_findings(cohort, study.selection[0], seed)
    candidate = replace(candidates(study)[0], selection=None)
    predicted = cross_validated(cohort.narrowed(chosen), candidate, study.validation.folds, seed)
    return scores.accuracy(cohort.labels, predicted)


def tuned_on_all_rows(cohort: Cohort, candidate: Candidate, study: Study) -> float:
    """AUC as Luu et al. measure it: tune on all rows, then score the winner on those rows."""
    folds, seed = study.validation.folds, study.validation.seed
    best = {candidate.classifier: candidate.fit(cohort, seed).parameters}
    winner = replace(candidate, tuning=Tuning(trials=0, fixed=best))
    return scores.auc(cohort.labels, cross_validated(cohort, winner, folds, seed))


def cross_validated(cohort: Cohort, candidate: Candidate, folds: int, seed: int) -> Any:
    predicted = np.empty((len(cohort), len(cohort.codebook.target.states)))
    for training, test in cohort.folds(folds, seed):
        fitted = candidate.fit(cohort.take(training), seed)
        predicted[test] = fitted.probabilities(cohort.values[test])
    return predicted


def example(name: str, **changes: Any) -> Study:
    return load_study(read_study(Path(__file__).with_name(f"{name}.yaml")) | changes)


def train(frame: pd.DataFrame, study: Study) -> dict[str, bytes]:
    experiment = Experiment(frame, study)
    return experiment.conclude({step: experiment.run(step) for step in experiment.steps})


def nested_scores(frame: pd.DataFrame, study: Study) -> Any:
    return json.loads(train(frame, study)["report.json"])["scores"]


def predict(files: Mapping[str, bytes], name: str, cohort: Cohort) -> Any:
    if name != "network":
        return Baseline.from_bytes(files[f"baselines/{name}"]).probabilities(cohort.values)
    return load_model(files.__getitem__).probabilities(cohort.values)


def estimate(score: Mapping[str, float]) -> str:
    return "{value:.3f} ({low:.3f} to {high:.3f})".format(**score)


def main() -> None:
    papers = {"als": als, "parkinson": parkinson, "ms": ms}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("paper", choices=papers)
    parser.add_argument("table", type=Path, nargs="?", help="the study file says where to get it")
    arguments = parser.parse_args()
    if arguments.table is None and arguments.paper != "als":
        parser.error(f"name the table; examples/{arguments.paper}.yaml says where to get it")
    path = arguments.table or ALS_TABLE
    with path.open("rb") as file:
        rows = papers[arguments.paper](read_table(file, path.name))
    header = next(rows)
    for cells in chain([header, ["---"] * len(header)], rows):
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
