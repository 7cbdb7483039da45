"""A version's class mix, its scores on posted outcomes, and its comparison with the shadow."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from priora.numerics.arrays import Floats
from priora.registry.database import Document
from priora.registry.predictions import PredictionSummary
from priora.registry.versions import Version
from priora.scores import calibration_curve
from priora.scores.confusion import Labels
from priora.scores.curves import calibration_fits
from priora.scores.resampling import Bootstrap, interval
from priora.scores.summary import log_losses
from priora_api.monitoring.input_drift import MIN_PATIENTS
from priora_api.monitoring.reference import DriftReference

_CALIBRATED_CLASSES = 5
"""Calibration is fitted for the commonest classes only, to bound the cost of a scrape."""

_MIN_PER_CLASS = 5
"""With fewer cases of a class, bootstrap intervals are too narrow and raise false alarms."""


def class_mix(
    version: Version, reference: DriftReference, summaries: Sequence[PredictionSummary]
) -> Document:
    """`expected` is the mean probability. Unlike `predicted`, it estimates the class's share."""
    classes = version.summary["classes"]
    given = _probabilities(version, _answered_by(version, summaries), classes)
    predicted = expected = [None] * len(classes)
    if len(given) >= MIN_PATIENTS:
        predicted = (np.bincount(given.argmax(1), minlength=len(classes)) / len(given)).tolist()
        expected = given.mean(0).tolist()
    shares = [
        {"class": name, "predicted": p, "expected": e, "reference": reference.classes.get(name)}
        for name, p, e in zip(classes, predicted, expected, strict=True)
    ]
    return {"patients": len(given), "shares": shares}


def live_scores(
    version: Version, reference: DriftReference, cases: Sequence[PredictionSummary]
) -> Document:
    classes = version.summary["classes"]
    cases, labels = _labelled(_answered_by(version, cases), classes)
    figures = {"cases": len(cases), "validated": version.summary["scores"] or None}
    if len(cases) < MIN_PATIENTS:
        return figures | {"live": None, "calibration": []}
    given, bootstrap = _probabilities(version, cases, classes), _bootstrap(labels)
    calibrated = _well_represented(labels)[:_CALIBRATED_CLASSES]
    if calibrated and len(classes) == 2:
        calibrated = [classes.index(reference.positive or classes[1])]
    return figures | {
        "live": _intervals(_resampled_scores(bootstrap, labels, given)),
        "calibration": [
            {"class": classes[k], **_calibration(bootstrap, labels, given, k)} for k in calibrated
        ],
    }


def shadow_comparison(
    version: Version,
    shadow: Version,
    summaries: Sequence[PredictionSummary],
    cases: Sequence[PredictionSummary],
) -> Document:
    """Both versions on the same patients. A record that the shadow could not read is `refused`."""
    classes = list(dict.fromkeys(version.summary["classes"] + shadow.summary["classes"]))
    served = _answered_by(version, summaries)
    offered = [v for v in served if v.shadow and v.shadow["version"] == shadow.number]
    both = _answered_by(shadow, offered)
    ours, theirs = (_probabilities(each, both, classes) for each in (version, shadow))
    enough = len(both) >= MIN_PATIENTS
    cases, labels = _labelled(_answered_by(shadow, _answered_by(version, cases)), classes)
    scores = None
    if len(cases) >= MIN_PATIENTS:
        bootstrap = _bootstrap(labels)
        before, after = (
            _resampled_scores(bootstrap, labels, _probabilities(each, cases, classes))
            for each in (version, shadow)
        )
        scores = {
            "served": _intervals(before),
            "shadow": _intervals(after),
            "difference": _intervals({name: after[name] - before[name] for name in before}),
        }
    return {
        "version": shadow.number,
        "patients": len(both),
        "refused": len(offered) - len(both),
        "agreement": float(np.mean(ours.argmax(1) == theirs.argmax(1))) if enough else None,
        "distance": float(np.abs(ours - theirs).sum(1).mean() / 2) if enough else None,
        "cases": len(cases),
        "scores": scores,
    }


def _answer(version: Version, summary: PredictionSummary) -> Mapping[str, float]:
    """The network's probabilities, whether it served or was the shadow. Empty if it gave none."""
    if summary.version == version.number:
        return {} if "classifier" in (summary.options or ()) else summary.probabilities
    if summary.shadow and summary.shadow["version"] == version.number:
        return summary.shadow["probabilities"] or {}
    return {}


def _answered_by(
    version: Version, summaries: Sequence[PredictionSummary]
) -> list[PredictionSummary]:
    return [summary for summary in summaries if _answer(version, summary)]


def _probabilities(
    version: Version, summaries: Sequence[PredictionSummary], classes: Sequence[str]
) -> Floats:
    answers = (_answer(version, summary) for summary in summaries)
    rows = [[answer.get(name, 0.0) for name in classes] for answer in answers]
    return np.array(rows, dtype=float).reshape(-1, len(classes))


def _labelled(
    cases: Sequence[PredictionSummary], classes: Sequence[str]
) -> tuple[list[PredictionSummary], Labels]:
    index: dict[str | None, int] = {name: k for k, name in enumerate(classes)}
    known = [case for case in cases if case.outcome in index]
    return known, np.array([index[case.outcome] for case in known], dtype=np.intp)


def _bootstrap(labels: Labels) -> Bootstrap:
    return Bootstrap.of(np.arange(len(labels)), seed=0)


def _well_represented(labels: Labels) -> list[int]:
    """The classes that have enough cases and non-cases, the commonest first."""
    counts = Counter(labels.tolist()).most_common()
    return [k for k, count in counts if min(count, len(labels) - count) >= _MIN_PER_CLASS]


def _resampled_scores(bootstrap: Bootstrap, labels: Labels, given: Floats) -> dict[str, Floats]:
    areas = [bootstrap.auc(labels == k, given[:, k]) for k in _well_represented(labels)]
    return {
        "auc": np.mean(areas, axis=0) if areas else np.array([np.nan]),
        "accuracy": bootstrap.share(given.argmax(1) == labels, np.ones(len(labels), dtype=bool)),
        "log_loss": bootstrap.mean(log_losses(labels, given)),
    }


def _calibration(bootstrap: Bootstrap, labels: Labels, given: Floats, k: int) -> Document:
    outcomes, risks = labels == k, given[:, k]
    slope, intercept = map(bootstrap.fit, calibration_fits(outcomes, risks))
    curve = calibration_curve(outcomes, risks, bins=min(10, len(risks) // 10))
    points = zip(curve["predicted"], curve["observed"], curve["rows"], strict=True)
    return {
        **_intervals({"slope": slope, "intercept": intercept}),
        "curve": [{"predicted": p, "observed": o, "cases": int(n)} for p, o, n in points],
    }


def _intervals(draws: Mapping[str, Floats]) -> Document:
    return {name: None if np.isnan(draw[0]) else interval(draw) for name, draw in draws.items()}
