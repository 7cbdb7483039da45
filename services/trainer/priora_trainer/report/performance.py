"""The report's sections on how well each classifier does."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from priora import scores
from priora.numerics.arrays import Floats
from priora.scores.confusion import ratio
from priora.scores.resampling import Bootstrap, interval
from priora.scores.summary import Outcomes, squared_errors, surprises
from priora_trainer.cohort import Rows
from priora_trainer.report.evidence import NETWORK, Evidence
from priora_trainer.validation.held_out import WITHHELD, Examination

Section = dict[str, Any]
Draws = dict[str, Floats]

_COMPARED = ("auc", "accuracy", "log_loss", "brier")
_THRESHOLDS = np.arange(1, 100, 2) / 100
_CURVE_POINTS = 100


def performance(evidence: Evidence) -> Section:
    labels, bootstrap = evidence.labels, evidence.bootstrap
    overall, summaries, confusion = {}, {}, {}
    for name, examination in evidence.examinations.items():
        probabilities = examination.probabilities
        overall[name], by_class = _draws(bootstrap, labels, probabilities, evidence.judged)
        summaries[name] = _intervals(overall[name]) | {
            "by_class": dict(zip(evidence.classes, map(_intervals, by_class), strict=True))
        }
        confusion[name] = _per_repeat(evidence, scores.confusion_matrix(labels, probabilities))
    shares = np.bincount(labels, minlength=len(evidence.classes)) / len(labels)
    guesses = np.broadcast_to(shares, (len(labels), len(shares)))
    return {
        "scores": summaries,
        "base_rate": {
            "probabilities": dict(zip(evidence.classes, shares.tolist(), strict=True)),
            "accuracy": float(shares.max()),
            "log_loss": scores.log_loss(labels, guesses),
            "brier": scores.brier(labels, guesses),
        },
        "differences": {
            name: {key: interval(draws[key] - overall[NETWORK][key]) for key in _COMPARED}
            for name, draws in overall.items()
            if name != NETWORK
        },
        "confusion": confusion,
        "decision": _at_threshold(evidence),
        "curves": {evidence.classes[k]: _curves(evidence, k) for k in _plotted(evidence)},
        "subgroups": _subgroups(evidence),
        "missing_fields": {
            "withheld": WITHHELD,
            "scores": {n: _thinned(e, evidence.judged) for n, e in evidence.examinations.items()},
        },
    }


def _draws(
    bootstrap: Bootstrap, labels: Rows, probabilities: Floats, judged: Sequence[int]
) -> tuple[Draws, list[Draws]]:
    """Every score overall, and for each class against the rest."""
    classes, predicted = probabilities.shape[1], probabilities.argmax(axis=1)
    matrices = bootstrap.confusion(labels, predicted, classes)
    criteria, errors = scores.criteria_by_class(matrices), squared_errors(labels, probabilities)
    by_class = []
    for k, risks in enumerate(probabilities.T):
        either = np.stack([1 - risks, risks], axis=1)
        by_class.append(
            {
                "auc": bootstrap.auc(labels == k, risks),
                **{name: draws[:, k] for name, draws in criteria.items()},
                **_proportions(bootstrap, labels == k, predicted == k),
                "brier": bootstrap.mean(errors[:, k]),
                "log_loss": bootstrap.mean(surprises((labels == k).astype(np.intp), either)),
            }
        )
    areas, sizes = np.stack([draws["auc"] for draws in by_class], axis=1), matrices.sum(axis=2)
    accuracy = bootstrap.share(predicted == labels, among=labels >= 0)
    overall = {
        "auc": _mean_of_defined(areas, np.isin(np.arange(classes), judged)),
        "auc_weighted": _mean_of_defined(areas, sizes),
        **scores.overall_criteria(matrices),
        "accuracy": accuracy,
        "error": 1 - accuracy,
        "brier": bootstrap.mean(errors.sum(axis=1) / 2),
        "log_loss": bootstrap.mean(surprises(labels, probabilities)),
    }
    return overall, by_class


def _proportions(bootstrap: Bootstrap, outcomes: Outcomes, called: Outcomes) -> Draws:
    """The criteria that clinicians quote, whose intervals must stay open even with no error."""
    specificity = bootstrap.share(~called, among=~outcomes)
    return {
        "sensitivity": bootstrap.share(called, among=outcomes),
        "specificity": specificity,
        "fpr": 1 - specificity,
        "precision": bootstrap.share(outcomes, among=called),
        "npv": bootstrap.share(~outcomes, among=~called),
    }


def _mean_of_defined(values: Floats, weights: Floats | Outcomes) -> Floats:
    return ratio(np.nansum(values * weights, axis=-1), (~np.isnan(values) * weights).sum(axis=-1))


def _intervals(draws: Mapping[str, Floats]) -> Section:
    section: Section = {name: interval(draw) for name, draw in draws.items()}
    section["auc"]["grade"] = scores.grade(section["auc"]["value"])
    return section


def _per_repeat(evidence: Evidence, counts: Rows) -> Any:
    return (counts if evidence.repeats == 1 else counts / evidence.repeats).tolist()


def _at_threshold(evidence: Evidence) -> Section | None:
    """The positive class against the rest, where the service draws the line."""
    decision, positive = evidence.model.decision, evidence.positive
    if decision.threshold is None or positive is None:
        return None
    probabilities = evidence.examinations[NETWORK].probabilities
    outcomes, called = evidence.labels == positive, _called(evidence, probabilities)
    criteria = _proportions(evidence.bootstrap, outcomes, called)
    if decision.undecided:
        (low, high), risks = decision.undecided, probabilities[:, positive]
        criteria["undecided"] = evidence.bootstrap.mean((low <= risks) & (risks < high))
    return {
        "threshold": decision.threshold,
        "required_sensitivity": decision.sensitivity,
        "scores": {name: interval(draw) for name, draw in criteria.items()},
    }


def _called(evidence: Evidence, probabilities: Floats) -> Outcomes:
    """Where the service would name the positive class."""
    if (threshold := evidence.model.decision.threshold) is None:
        return np.asarray(probabilities.argmax(axis=1) == evidence.positive)
    return np.asarray(probabilities[:, evidence.positive] >= threshold)


def _plotted(evidence: Evidence) -> list[int]:
    """The positive class first. Of two classes, the other's curves would only mirror it."""
    first = [] if evidence.positive is None else [evidence.positive]
    return first if len(evidence.classes) == 2 else list(dict.fromkeys(first + evidence.judged))


def _curves(evidence: Evidence, k: int) -> Section:
    outcomes, curves = evidence.labels == k, {}
    for name, examination in evidence.examinations.items():
        risks = np.ascontiguousarray(examination.probabilities[:, k])
        points = scores.operating_points(outcomes, risks)
        travelled = np.nan_to_num(points["sensitivity"]) + np.nan_to_num(points["fpr"])
        marks = np.linspace(0, travelled[-1], _CURVE_POINTS)
        kept = np.unique(np.searchsorted(travelled, marks))
        slope, intercept = map(evidence.bootstrap.fit, scores.calibration_fits(outcomes, risks))
        bins = int(np.clip(len(evidence.cohort) // 30, 3, 10))
        curves[name] = {
            "operating_points": {key: values[kept] for key, values in points.items()},
            "average_precision": scores.average_precision(points),
            "calibration": {
                **scores.calibration_curve(outcomes, risks, bins),
                "slope": interval(slope),
                "intercept": interval(intercept),
            },
            "net_benefit": scores.net_benefit(outcomes, risks, _THRESHOLDS),
        }
    return {
        "thresholds": _THRESHOLDS,
        "net_benefit_of_all": scores.net_benefit(outcomes, np.ones(len(outcomes)), _THRESHOLDS),
        "classifiers": curves,
    }


def _subgroups(evidence: Evidence) -> Section:
    """The network's scores in each subgroup. Those whose state is None have no known value."""
    probabilities, section = evidence.examinations[NETWORK].probabilities, {}
    for division in evidence.subgroups:
        codes, strata = division.codes[evidence.rows], []
        for code, state in (*enumerate(division.states), (-1, None)):
            if (inside := codes == code).any():
                within, labels = evidence.bootstrap.within(inside), evidence.labels[inside]
                overall, _ = _draws(within, labels, probabilities[inside], evidence.judged)
                draws = {key: overall[key] for key in _COMPARED}
                if (k := evidence.positive) is not None:
                    called = _called(evidence, probabilities[inside])
                    draws |= _proportions(within, labels == k, called)
                    draws["observed"] = within.mean(labels == k)
                    draws["predicted"] = within.mean(probabilities[inside, k])
                rows = len(labels) // evidence.repeats
                strata.append({"state": state, "rows": rows, **_intervals(draws)})
        section[division.column] = strata
    return section


def _thinned(examination: Examination, judged: Sequence[int]) -> Section:
    labels, thinned = examination.probed_labels, examination.thinned
    areas = [[scores.binary_auc(labels == k, p[:, k]) for k in judged] for p in thinned]
    return {
        "auc": _mean_of_defined(np.array(areas), np.ones(len(judged))),
        "accuracy": [scores.accuracy(labels, p) for p in thinned],
        "log_loss": [scores.log_loss(labels, p) for p in thinned],
    }
