"""Answers a batch of records, each as if it had been sent alone."""

import math
from collections.abc import Callable, Collection, Sequence
from itertools import compress
from typing import Any, NamedTuple, Protocol

import numpy as np

from priora import engine
from priora.codebook.records import ParsedRecord, Record
from priora.diagnosis.explanation import explain
from priora.diagnosis.inputs import spans_of, values_of
from priora.diagnosis.next_test import next_tests
from priora.diagnosis.posterior import Diagnosis, by_class
from priora.diagnosis.prevalence import Prevalence, read_prevalence
from priora.diagnosis.warnings import conflicts, outside_training_range, warning
from priora.errors import ImpossibleEvidence, InvalidInput, PrioraError, TooLarge, suggestion
from priora.model import Model, RecordPosterior
from priora.model.states import is_wide
from priora.model.tiny import tiny_models
from priora.numerics.arrays import Floats

Result = dict[str, Any] | PrioraError

EXTRAS: dict[str, Callable[[Diagnosis], object]] = {
    "interval": Diagnosis.interval,
    "explanation": explain,
    "next_test": next_tests,
}


class BaselineLike(Protocol):
    def probabilities(self, values: Floats, /) -> Floats: ...


def diagnose(
    model: Model,
    records: Sequence[Record],
    *,
    include: Collection[str] = (),
    prevalence: Prevalence | None = None,
    baseline: BaselineLike | None = None,
) -> list[Result]:
    """A JSON-ready answer for each raw record, or that record's error.

    A `baseline` is served in place of the network. An error in the other arguments is raised.
    """
    parsed = list(map(model.record_schema.parse, records))
    valid = [record for record in parsed if not isinstance(record, InvalidInput)]
    answers = iter(diagnose_parsed(model, valid, include, prevalence, baseline))
    return [record if isinstance(record, InvalidInput) else next(answers) for record in parsed]


def diagnose_parsed(
    model: Model,
    records: Sequence[ParsedRecord],
    include: Collection[str] = (),
    prevalence: Prevalence | None = None,
    baseline: BaselineLike | None = None,
) -> list[Result]:
    """The same for records that the model's `RecordSchema` has parsed, as the gateway does."""
    for extra in include:
        if extra not in EXTRAS:
            hint = suggestion(extra, EXTRAS) or f" Choose from {', '.join(EXTRAS)}."
            raise InvalidInput(f"{extra!r} cannot be included.{hint}", fields=["include"])
    if include and baseline is not None:
        raise InvalidInput(
            "Intervals, explanations and next tests describe the network's answer, not another "
            "classifier's. Leave out `include` or `classifier`.",
            fields=["include", "classifier"],
        )
    shares = None if prevalence is None else read_prevalence(model, prevalence)
    extras = [extra for extra in EXTRAS if extra in include] if include else []
    return _Diagnoser(model, extras, shares, baseline).answer(records, spans_of(model, records))


def warm() -> None:
    """Compile every kernel that a reply needs, so that no request waits for the JIT."""
    engine.warm()
    for model in tiny_models():
        diagnose(model, [{"finding": "yes"}], include=EXTRAS)


class _Diagnoser(NamedTuple):
    model: Model
    include: Sequence[str]
    prevalence: Floats | None
    baseline: BaselineLike | None

    def answer(self, records: Sequence[ParsedRecord], spans: Floats) -> list[Result]:
        try:
            return self._answer_together(records, spans) if records else []
        except TooLarge as error:
            if len(records) == 1:
                return [error]
            return [self.answer([r], row[None])[0] for r, row in zip(records, spans, strict=True)]

    def _answer_together(self, records: Sequence[ParsedRecord], spans: Floats) -> list[Result]:
        model, codebook = self.model, self.model.codebook
        if self.baseline is None:
            posteriors = model.posteriors(spans)
        else:
            censored = is_wide(spans)
            spans = np.where(censored[:, :, None], model.no_findings, spans)
            posteriors = self.baseline.probabilities(values_of(records, spans))
        served = model.at_prevalence(posteriors, self.prevalence)
        conflict_warnings, classes = conflicts(model, spans), codebook.target.states
        base_rate = model.base_rate_by_class
        if self.prevalence is not None:
            [base_rate] = by_class(classes, [self.prevalence.tolist()])
        decide = self._decision_rule()

        results: list[Result] = []
        rows, unknown = served.tolist(), (spans[:, :, 1] < 0).tolist()
        for row, named in enumerate(by_class(classes, rows)):
            probabilities = rows[row]
            if math.isnan(probabilities[0]):
                results.append(_impossible(model, spans[row]))
                continue
            result: dict[str, Any] = {
                "prediction": classes[probabilities.index(max(probabilities))],
                "probabilities": named,
                "base_rate": base_rate.copy(),
                "missing": list(compress(codebook.position, unknown[row])),
                "warnings": [conflict_warnings[row]] if row in conflict_warnings else [],
            }
            if decide:
                decide(result)
            if self.baseline is not None and censored[row].any():
                names = list(compress(codebook.position, censored[row]))
                message = f"This classifier takes no bounds, so {', '.join(names)} went unused."
                result["warnings"].append(warning("bound_not_used", names, message))
            if self.include:
                evidence = RecordPosterior(model, spans[row], posteriors[row])
                diagnosis = Diagnosis(records[row], evidence, served[row], self.prevalence)
                result |= {extra: EXTRAS[extra](diagnosis) for extra in self.include}
                if "interval" in result and result["interval"] is None:
                    message = "The network came without patient counts, so it has no interval."
                    result["warnings"].append(warning("no_interval", [], message))
            result["warnings"] += outside_training_range(codebook, records[row])
            results.append(result)
        return results

    def _decision_rule(self) -> Callable[[dict[str, Any]], None] | None:
        """A function that adds the decision to a result, if the study sets thresholds."""
        decision, base_rate = self.model.decision, self.model.base_rate
        if decision.positive is None or (threshold := decision.threshold) is None:
            return None
        if decision.sensitivity is not None and self.baseline is not None:
            message = "The threshold was set for the network's sensitivity, not this classifier's."
            return lambda result: result["warnings"].append(warning("no_decision", [], message))
        positive = self.model.codebook.target.states.index(decision.positive)
        if decision.sensitivity is not None and self.prevalence is not None:
            # The same patients must stay above it, or a low prevalence would cost sensitivity.
            borderline = base_rate * (1 - threshold) / (1 - base_rate[positive])
            borderline[positive] = threshold
            threshold = float(self.model.at_prevalence(borderline, self.prevalence)[positive])
            threshold *= 1 - 1e-12  # rounding must not drop the patient who set it
        low, high = decision.undecided or (0, 0)

        def decide(result: dict[str, Any]) -> None:
            probability = result["probabilities"][decision.positive]
            outcome = "positive" if probability >= threshold else "negative"
            result["decision"] = {
                "class": decision.positive,
                "outcome": "undecided" if low <= probability < high else outcome,
                "threshold": threshold,
                "undecided": decision.undecided and list(decision.undecided),
            }

        return decide


def _impossible(model: Model, spans: Floats) -> PrioraError:
    """The error for an impossible row: its findings contradict each other, or the prevalence."""
    known = zip(model.codebook.findings, spans.tolist(), strict=True)
    allowed = {f.name: f.states[int(a) : math.ceil(b)] for f, (a, b) in known if b > 0}
    try:
        model.network.posterior(model.codebook.target.name, allowed)
    except ImpossibleEvidence as error:
        return error
    return ImpossibleEvidence(
        "The findings allow only classes whose prevalence is given as 0.", fields=["prevalence"]
    )
