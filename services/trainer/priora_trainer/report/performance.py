"""The report's scores, curves and intervals."""

from collections.abc import Mapping, Sequence

import numpy as np
from sklearn.metrics import average_precision_score

from priora import scores
from priora.numerics.arrays import Floats, Indices
from priora.scores.confusion import ratio
from priora.scores.resampling import Bootstrap, interval
from priora.scores.summary import Outcomes, log_losses, squared_errors
from priora_trainer.report.held_out import MASKING_RATES
from priora_trainer.report.results import NETWORK, ReportSection, ValidationResults

type Draws = dict[str, Floats]
"""For each score, its estimate followed by its bootstrap replicates."""

_COMPARED = ("auc", "accuracy", "log_loss", "brier")
_THRESHOLDS = np.arange(1, 100, 2) / 100  # of the decision curve
_CURVE_POINTS = 100  # enough for a smooth ROC curve


def performance(results: ValidationResults) -> ReportSection:
    labels, bootstrap = results.labels, results.bootstrap
    overall, summaries, confusion = {}, {}, {}
    for name, held_out in results.predictions.items():
        probabilities = held_out.probabilities
        overall[name], by_class = _draws(bootstrap, labels, probabilities, results.scorable)
        summaries[name] = _intervals(overall[name]) | {
            "by_class": dict(zip(results.classes, map(_intervals, by_class), strict=True))
        }
        counts = scores.confusion_matrix(labels, probabilities)
        confusion[name] = (counts if results.repeats == 1 else counts / results.repeats).tolist()
    shares = np.bincount(labels, minlength=len(results.classes)) / len(labels)
    base_rate = np.broadcast_to(shares, (len(labels), len(shares)))
    return {
        "scores": summaries,
        "base_rate": {
            "probabilities": dict(zip(results.classes, shares.tolist(), strict=True)),
            "accuracy": float(shares.max()),
            "log_loss": scores.log_loss(labels, base_rate),
            "brier": scores.brier(labels, base_rate),
        },
        "differences": {
            name: {key: interval(draws[key] - overall[NETWORK][key]) for key in _COMPARED}
            for name, draws in overall.items()
            if name != NETWORK
        },
        "confusion": confusion,
        "decision": _at_threshold(results),
        "curves": {results.classes[k]: _curves(results, k) for k in _plotted_classes(results)},
        "subgroups": _subgroups(results),
        "missing_fields": {
            "withheld": MASKING_RATES,
            "scores": {name: _masked_scores(results, name) for name in results.predictions},
        },
    }


def _draws(
    bootstrap: Bootstrap, labels: Indices, probabilities: Floats, scorable: Sequence[int]
) -> tuple[Draws, list[Draws]]:
    """Every score overall, and for each class one-vs-rest."""
    classes, predicted = probabilities.shape[1], probabilities.argmax(axis=1)
    matrices = bootstrap.confusion(labels, predicted, classes)
    criteria, errors = scores.criteria_by_class(matrices), squared_errors(labels, probabilities)
    by_class = []
    for k, risks in enumerate(probabilities.T):
        binary = np.stack([1 - risks, risks], axis=1)
        by_class.append(
            {
                "auc": bootstrap.auc(labels == k, risks),
                **{name: draws[:, k] for name, draws in criteria.items()},
                **_proportions(bootstrap, labels == k, predicted == k),
                "brier": bootstrap.mean(errors[:, k]),
                "log_loss": bootstrap.mean(log_losses((labels == k).astype(np.intp), binary)),
            }
        )
    aucs, sizes = np.stack([draws["auc"] for draws in by_class], axis=1), matrices.sum(axis=2)
    accuracy = bootstrap.share(predicted == labels, among=labels >= 0)
    overall = {
        "auc": _mean_of_defined(aucs, np.isin(np.arange(classes), scorable)),
        "auc_weighted": _mean_of_defined(aucs, sizes),
        **scores.overall_criteria(matrices),
        "accuracy": accuracy,
        "error": 1 - accuracy,
        "brier": bootstrap.mean(errors.sum(axis=1) / 2),
        "log_loss": bootstrap.mean(log_losses(labels, probabilities)),
    }
    return overall, by_class


def _proportions(bootstrap: Bootstrap, outcomes: Outcomes, flagged: Outcomes) -> Draws:
    """`Bootstrap.share` gives these an exact binomial interval when they are 0 or 1."""
    specificity = bootstrap.share(~flagged, among=~outcomes)
    return {
        "sensitivity": bootstrap.share(flagged, among=outcomes),
        "specificity": specificity,
        "fpr": 1 - specificity,
        "precision": bootstrap.share(outcomes, among=flagged),
        "npv": bootstrap.share(~outcomes, among=~flagged),
    }


def _mean_of_defined(values: Floats, weights: Floats | Outcomes) -> Floats:
    return ratio(np.nansum(values * weights, axis=-1), (~np.isnan(values) * weights).sum(axis=-1))


def _intervals(draws: Mapping[str, Floats]) -> ReportSection:
    section: ReportSection = {name: interval(draw) for name, draw in draws.items()}
    section["auc"]["grade"] = scores.grade(section["auc"]["value"])
    return section


def _at_threshold(results: ValidationResults) -> ReportSection | None:
    decision, positive = results.model.decision, results.positive
    if decision.threshold is None or positive is None:
        return None
    probabilities = results.predictions[NETWORK].probabilities
    outcomes, flagged = results.labels == positive, _predicted_positive(results, probabilities)
    criteria = _proportions(results.bootstrap, outcomes, flagged)
    if decision.undecided:
        (low, high), risks = decision.undecided, probabilities[:, positive]
        criteria["undecided"] = results.bootstrap.mean((low <= risks) & (risks < high))
    return {
        "threshold": decision.threshold,
        "required_sensitivity": decision.sensitivity,
        "scores": {name: interval(draw) for name, draw in criteria.items()},
    }


def _predicted_positive(results: ValidationResults, probabilities: Floats) -> Outcomes:
    if (threshold := results.model.decision.threshold) is None:
        return np.asarray(probabilities.argmax(axis=1) == results.positive)
    return np.asarray(probabilities[:, results.positive] >= threshold)


def _plotted_classes(results: ValidationResults) -> list[int]:
    """The positive class first. Of two classes, the other's curves would only mirror it."""
    first = [] if results.positive is None else [results.positive]
    return first if len(results.classes) == 2 else list(dict.fromkeys(first + results.scorable))


def _curves(results: ValidationResults, k: int) -> ReportSection:
    outcomes, curves = results.labels == k, {}
    for name, held_out in results.predictions.items():
        risks = np.ascontiguousarray(held_out.probabilities[:, k])
        points = scores.operating_points(outcomes, risks)
        # Keeps points evenly spaced along the ROC curve.
        length = np.nan_to_num(points["sensitivity"]) + np.nan_to_num(points["fpr"])
        marks = np.linspace(0, length[-1], _CURVE_POINTS)
        kept = np.unique(np.searchsorted(length, marks))
        slope, intercept = map(results.bootstrap.fit, scores.calibration_fits(outcomes, risks))
        bins = int(np.clip(len(results.cohort) // 30, 3, 10))  # deciles, if each has 30 rows
        precision = average_precision_score(outcomes, risks) if outcomes.any() else None
        curves[name] = {
            "operating_points": {key: values[kept] for key, values in points.items()},
            "average_precision": precision,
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


def _subgroups(results: ValidationResults) -> ReportSection:
    """The network's scores in each subgroup. The state None holds the unknown values."""
    probabilities, section = results.predictions[NETWORK].probabilities, {}
    for subgroups in results.subgroups:
        codes, strata = subgroups.codes[results.rows], []
        for code, state in (*enumerate(subgroups.states), (-1, None)):
            if (inside := codes == code).any():
                within, labels = results.bootstrap.within(inside), results.labels[inside]
                overall, _ = _draws(within, labels, probabilities[inside], results.scorable)
                draws = {key: overall[key] for key in _COMPARED}
                if (k := results.positive) is not None:
                    flagged = _predicted_positive(results, probabilities[inside])
                    draws |= _proportions(within, labels == k, flagged)
                    draws["observed"] = within.mean(labels == k)
                    draws["predicted"] = within.mean(probabilities[inside, k])
                rows = len(labels) // results.repeats
                strata.append({"state": state, "rows": rows, **_intervals(draws)})
        section[subgroups.column] = strata
    return section


def _masked_scores(results: ValidationResults, name: str) -> ReportSection:
    labels, masked = results.predictions[name].sample_labels, results.predictions[name].masked
    aucs = [[scores.binary_auc(labels == k, p[:, k]) for k in results.scorable] for p in masked]
    return {
        "auc": _mean_of_defined(np.array(aucs), np.ones(len(results.scorable))),
        "accuracy": [scores.accuracy(labels, p) for p in masked],
        "log_loss": [scores.log_loss(labels, p) for p in masked],
    }
