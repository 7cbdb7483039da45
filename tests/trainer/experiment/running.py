"""Runs a study as a worker does, and opens what it made."""

import io
import json

import numpy as np

from priora.model import load_model
from priora_trainer.experiment import Experiment


def train(frame, study):
    experiment = Experiment(frame, study)
    return experiment.conclude({step: experiment.run(step) for step in experiment.steps})


def report_of(files):
    return json.loads(files["report.json"])


def model_of(files):
    return load_model(files.__getitem__)


def held_out_of(files):
    return np.load(io.BytesIO(files["held_out.npz"]))


def cautions_of(report):
    return {caution["kind"]: caution["message"] for caution in report["cautions"]}
