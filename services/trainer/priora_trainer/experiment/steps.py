"""Splits a study into independent fits, and puts their results together."""

from collections.abc import Mapping
from dataclasses import asdict

import numpy as np
import orjson
import pandas as pd

from priora.model import load_model, model_files
from priora.screening import screen
from priora.study import Study
from priora_trainer.baselines import candidates
from priora_trainer.cohort import Cohort
from priora_trainer.experiment.findings import chosen_findings
from priora_trainer.experiment.thresholds import with_decision
from priora_trainer.learning import arc_strengths, learn_model
from priora_trainer.report import NETWORK, Development, Evidence, subgroups, version_files
from priora_trainer.selection import selection_bounds
from priora_trainer.validation.held_out import Examination, examine, examine_network
from priora_trainer.validation.step_results import Choices, pack, unpack


class Experiment:
    """Whatever looks at labels is repeated inside each fold: a fit sees its training rows only.

    A step is one classifier on one fold, or on all rows. Its result depends on nothing but the
    table, the study and its name. `steps` lists the longest first.
    """

    def __init__(self, frame: pd.DataFrame, study: Study) -> None:
        self._screening = screen(frame, study)
        self.study, self.cohort = self._screening.study, Cohort.of(self._screening)
        self._subgroups = subgroups(frame, self._screening)
        self._candidates = {candidate.name: candidate for candidate in candidates(self.study)}
        self._held_out = self.cohort.held_out(self.study.validation)
        steps = [(name, fold) for name in self._classifiers for fold in (None, *self._folds)]
        steps.sort(key=lambda step: (-self._effort(step[0]), step[1] is not None))
        self._steps = {_step(name, fold): (name, fold) for name, fold in steps}
        self.steps = list(self._steps)

    def run(self, step: str) -> bytes:
        name, fold = self._steps[step]
        training, held_out = self.cohort, None
        if fold is not None:
            held_out = self.cohort.take(self._held_out[fold])
            training = self.cohort.without(self._held_out[fold])
        if name == NETWORK:
            return self._run_network(training, held_out, fold or 0)
        baseline = self._candidates[name].fit(training, self.study.validation.seed)
        choices = Choices(baseline.findings, baseline.parameters, baseline.note)
        if held_out is None:
            return pack(choices, {"baseline": baseline.to_bytes()})
        return pack(choices, asdict(examine(baseline.probabilities, held_out, fold or 0)))

    def conclude(self, results: Mapping[str, bytes]) -> dict[str, bytes]:
        """A version's files, from the result of every step."""
        examinations, in_folds, finally_chosen, fitted = {}, {}, {}, {}
        for name in self._classifiers:
            folds = [unpack(results[_step(name, fold)]) for fold in self._folds]
            examinations[name] = Examination.joined([Examination(**arrays) for _, arrays in folds])
            in_folds[name] = [choices for choices, _ in folds]
            finally_chosen[name], fitted[name] = unpack(results[_step(name, None)])

        model = with_decision(
            load_model(fitted[NETWORK].__getitem__),
            self.study,
            examinations[NETWORK].probabilities,
            self.cohort.labels[np.concatenate(self._held_out)],
        )
        strengths = {(a, b): share for a, b, share in orjson.loads(fitted[NETWORK]["strengths"])}
        evidence = Evidence(
            "cross_validation",
            self._screening,
            model,
            self._held_out,
            examinations,
            self._subgroups,
            Development(in_folds, finally_chosen, strengths),
        )
        baselines = {f"baselines/{name}": fitted[name]["baseline"] for name in self._candidates}
        return version_files(evidence) | baselines

    def _run_network(self, training: Cohort, held_out: Cohort | None, fold: int) -> bytes:
        plan, seed = self.study.network, self.study.validation.seed
        findings = chosen_findings(training, self.study, seed)
        idle = [name for name in training.codebook.position if name not in findings]
        model = learn_model(training, plan, seed, idle)
        if held_out is not None:
            return pack(Choices(findings), asdict(examine_network(model, held_out, fold)))
        strengths = arc_strengths(training.narrowed(findings), plan, seed)
        arcs = orjson.dumps([(*arc, float(share)) for arc, share in sorted(strengths.items())])
        note = " ".join(selection_bounds(training, self.study.network_selection)) or None
        return pack(Choices(findings, note=note), {**model_files(model), "strengths": arcs})

    def _effort(self, name: str) -> int:
        """A rough rank: a wrapper outlasts tuning, which outlasts one fit of the network."""
        if name == NETWORK:
            return 1 + 4 * any(each.method == "wrapper" for each in self.study.selection[:1])
        selection, tuning = self._candidates[name].selection, self._candidates[name].tuning
        return 4 * bool(selection and selection.method == "wrapper") + 2 * bool(tuning)

    @property
    def _classifiers(self) -> list[str]:
        return [NETWORK, *self._candidates]

    @property
    def _folds(self) -> range:
        return range(len(self._held_out))


def _step(name: str, fold: int | None) -> str:
    return f"{name}.final" if fold is None else f"{name}.fold-{fold + 1}"
