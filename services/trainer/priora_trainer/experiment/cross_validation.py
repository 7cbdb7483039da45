"""From a table to a version's files: screen, split into folds, fit, predict and report."""

import io
from collections.abc import Mapping
from dataclasses import astuple
from itertools import product
from typing import Any

import numpy as np
import orjson
import pandas as pd

from priora.model import load_model, model_files
from priora.screening import screen
from priora.study import Study
from priora_trainer.baselines import candidates
from priora_trainer.cohort import Cohort
from priora_trainer.experiment.thresholds import with_decision
from priora_trainer.learning import learn_model
from priora_trainer.learning.strengths import learn_with_strengths
from priora_trainer.report.builder import npz, version_files
from priora_trainer.report.held_out import HeldOutPredictions, predict_held_out, predict_network
from priora_trainer.report.results import NETWORK, FitSummary, TrainingSummary, ValidationResults
from priora_trainer.report.subgroups import split_subgroups
from priora_trainer.selection import select_findings, selection_notes

_FOLD_KEYS = "probabilities", "probed_labels", "thinned", "importance", "refused"
"""The keys under which a step stores the fields of `HeldOutPredictions`, in their order."""


class Experiment:
    """Cross-validates a study's classifiers, in steps that can run in any order.

    A step fits one classifier, with its selection and tuning, on one fold's training rows or on all
    rows. Its result depends only on the table, the study and its name. `steps` is longest first.
    """

    def __init__(self, frame: pd.DataFrame, study: Study) -> None:
        self._screening = screen(frame, study)
        self.study, self.cohort = self._screening.study, Cohort.of(self._screening)
        self._subgroups = split_subgroups(frame, self._screening)
        self._baselines = {candidate.name: candidate for candidate in candidates(self.study)}
        self._classifiers = [NETWORK, *self._baselines]
        self._test_rows = self.cohort.held_out(self.study.validation)
        self._folds = range(len(self._test_rows))
        fits = list(product(self._classifiers, [None, *self._folds]))
        fits.sort(key=lambda fit: (-self._cost_rank(fit[0]), fit[1] is not None))
        self._fits = {_step_name(*fit): fit for fit in fits}
        self.steps = list(self._fits)

    def run(self, step: str) -> bytes:
        name, fold = self._fits[step]
        training = self.cohort if fold is None else self.cohort.without(self._test_rows[fold])
        if name == NETWORK:
            return self._fit_network(training, fold)
        baseline = self._baselines[name].fit(training, self.study.validation.seed)
        summary = FitSummary(baseline.findings, baseline.parameters, baseline.note)
        if fold is None:
            return _pack(summary, {"baseline": baseline.to_bytes()})
        test = self.cohort.take(self._test_rows[fold])
        return _pack_fold(summary, predict_held_out(baseline, test, seed=fold))

    def conclude(self, results: Mapping[str, bytes]) -> dict[str, bytes]:
        """A version's files, from the result of every step."""
        predictions, fold_fits, final_fits, files = {}, {}, {}, {}
        for name in self._classifiers:
            folds = [_unpack_fold(results[_step_name(name, fold)]) for fold in self._folds]
            fold_fits[name], by_fold = zip(*folds, strict=True)
            predictions[name] = HeldOutPredictions.pooled(by_fold)
            final_fits[name], files[name] = _unpack(results[_step_name(name, None)])

        model = with_decision(
            load_model(files[NETWORK].__getitem__),
            self.study,
            predictions[NETWORK].probabilities,
            self.cohort.labels[np.concatenate(self._test_rows)],
        )
        strengths = {(a, b): share for a, b, share in orjson.loads(files[NETWORK]["strengths"])}
        validation = ValidationResults(
            "cross_validation",
            self._screening,
            model,
            self._test_rows,
            predictions,
            self._subgroups,
            TrainingSummary(fold_fits, final_fits, strengths),
        )
        baselines = {f"baselines/{name}": files[name]["baseline"] for name in self._baselines}
        return version_files(validation) | baselines

    def _fit_network(self, training: Cohort, fold: int | None) -> bytes:
        plan, selection = self.study.network, self.study.network_selection
        seed, names = self.study.validation.seed, training.codebook.position
        # A finding that experts mention is kept, even if it is not selected.
        kept = {*select_findings(training, selection, seed), *(name for name, _ in plan.mentions())}
        findings = tuple(name for name in names if name in kept)
        dropped = [name for name in names if name not in kept]
        if fold is not None:
            model = learn_model(training, plan, seed, dropped)
            test = self.cohort.take(self._test_rows[fold])
            return _pack_fold(FitSummary(findings), predict_network(model, test, seed=fold))
        model, strengths = learn_with_strengths(training, plan, seed, dropped)
        arcs = orjson.dumps([(*arc, float(share)) for arc, share in sorted(strengths.items())])
        note = " ".join(selection_notes(training, selection)) or None
        return _pack(FitSummary(findings, note=note), {**model_files(model), "strengths": arcs})

    def _cost_rank(self, name: str) -> int:
        """Wrapper selection (4) takes longer than tuning (2), and that than the network (1)."""
        if name == NETWORK:
            return 1 + 4 * any(each.method == "wrapper" for each in self.study.selection[:1])
        selection, tuning = self._baselines[name].selection, self._baselines[name].tuning
        return 4 * bool(selection and selection.method == "wrapper") + 2 * bool(tuning)


def _step_name(classifier: str, fold: int | None) -> str:
    return f"{classifier}.final" if fold is None else f"{classifier}.fold-{fold + 1}"


def _pack(summary: FitSummary, contents: Mapping[str, Any]) -> bytes:
    """A step's result as an npz file, to pass between workers. `contents` has arrays or bytes."""
    items = {**contents, "choices": orjson.dumps(summary, option=orjson.OPT_SERIALIZE_NUMPY)}
    return npz(
        {k: np.frombuffer(v, np.uint8) if isinstance(v, bytes) else v for k, v in items.items()}
    )


def _unpack(result: bytes) -> tuple[FitSummary, dict[str, Any]]:
    arrays = dict(np.load(io.BytesIO(result), allow_pickle=False))
    contents = {k: v.tobytes() if v.dtype == np.uint8 else v for k, v in arrays.items()}
    return FitSummary(**orjson.loads(contents.pop("choices"))), contents


def _pack_fold(summary: FitSummary, predictions: HeldOutPredictions) -> bytes:
    return _pack(summary, dict(zip(_FOLD_KEYS, astuple(predictions), strict=True)))


def _unpack_fold(result: bytes) -> tuple[FitSummary, HeldOutPredictions]:
    summary, arrays = _unpack(result)
    return summary, HeldOutPredictions(*(arrays[key] for key in _FOLD_KEYS))
