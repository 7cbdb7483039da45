"""The default model on public cohorts: accuracy beside its peers, faithfulness and speed."""

import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier
from scipy.stats import binom
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.cohorts import real_cohorts
from benchmarks.measure import Table, cpu_seconds
from benchmarks.peers.released import released
from benchmarks.truths import from_normals
from priora.codebook import Category
from priora.scores import auc, log_loss
from priora.study.network import NetworkPlan
from priora_trainer import NetworkClassifier
from priora_trainer.learning import learn_model

BASELINES = {
    "Logistic regression": LogisticRegression(max_iter=1000),
    "Random forest": RandomForestClassifier(200, random_state=0),
    "Gradient boosting": HistGradientBoostingClassifier(
        max_depth=3, learning_rate=0.05, l2_regularization=1, early_stopping=False
    ),
}
HIDDEN, MASKS = 0.4, 10  # each row is hidden in several ways, to average out the masks
SEEDS, FEW_ROWS = 2, 1000  # a small cohort's scores are noisy, so it is split twice
MAX_ROWS = 10_000  # bounds the peers' time


def hide(values, seed):
    return np.where(np.random.default_rng(seed).random(values.shape) < HIDDEN, np.nan, values)


def fit_baseline(estimator, cohort, *, masked=False) -> Callable:
    """Categories are one-hot encoded, and measurements imputed, with indicators, and scaled."""
    nominal = np.array([isinstance(finding, Category) for finding in cohort.codebook.findings])
    imputer = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), nominal),
        (make_pipeline(imputer, StandardScaler()), ~nominal),
    )
    estimator = clone(estimator)
    if isinstance(estimator, RandomForestClassifier) and len(cohort) > 5000:
        estimator.set_params(n_estimators=100, min_samples_leaf=10)
    values = hide(cohort.values, seed=1) if masked else cohort.values
    pipeline = make_pipeline(encoder, estimator).fit(values, cohort.labels)
    classes = np.eye(len(cohort.codebook.target.states))[pipeline.classes_]
    return lambda values: pipeline.predict_proba(values) @ classes


def fit_catboost(cohort) -> Callable:
    """At its defaults. An unknown value is drawn from the cohort, so a blank is no evidence."""
    random, seen = np.random.default_rng(0), [own[~np.isnan(own)] for own in cohort.values.T]
    nominal = [isinstance(f, Category) and not f.ordered for f in cohort.codebook.findings]

    def completed(values):
        drawn = [
            random.choice(own, len(values)) if len(own) else np.zeros(len(values)) for own in seen
        ]
        frame = pd.DataFrame(np.where(np.isnan(values), np.transpose(drawn), values))
        return frame.astype(dict.fromkeys(frame.columns[nominal], int))

    booster = CatBoostClassifier(verbose=False, thread_count=1, allow_writing_files=False)
    booster.fit(completed(cohort.values), cohort.labels, cat_features=np.flatnonzero(nominal))
    classes = np.eye(len(cohort.codebook.target.states))[booster.classes_]
    return lambda values: booster.predict_proba(completed(values)) @ classes


def fit_default(cohort) -> Callable:
    return learn_model(cohort, NetworkPlan(), 0).probabilities


def cross_validate(fit, cohort):
    """AUC and log loss on complete records, and then with fields hidden: means over the folds."""
    scores = []
    for seed in range(SEEDS if len(cohort) < FEW_ROWS else 1):
        for fold, (train, test) in enumerate(cohort.folds(5, seed)):
            predict, copies = fit(cohort.take(train)), np.tile(test, MASKS)
            answers = [
                (cohort.labels[test], predict(cohort.values[test])),
                (cohort.labels[copies], predict(hide(cohort.values[copies], [2, seed, fold]))),
            ]
            scores.append([score(*answer) for answer in answers for score in (auc, log_loss)])
    return np.mean(scores, axis=0)


def accuracy(cohorts, fit_released) -> Iterator[Table]:
    fits = {"Default model": fit_default, "Release 0.1.0": fit_released, "CatBoost": fit_catboost}
    for masked, suffix in ((False, ""), (True, ", trained under masks")):
        for name, estimator in BASELINES.items():
            fits[name + suffix] = partial(fit_baseline, estimator, masked=masked)
    samples = [cohort.take(np.arange(min(len(cohort), MAX_ROWS))) for cohort in cohorts.values()]
    scores = np.array([[cross_validate(fit, rows) for rows in samples] for fit in fits.values()])
    header = ["AUC", "Log loss", "AUC, 40% hidden", "Log loss, 40% hidden"]
    yield Table(
        "Accuracy of the default model",
        f"Means over {len(cohorts)} tasks from the public cohorts, on the same five folds, with at "
        f"most {MAX_ROWS:,} rows each. Cohorts under {FEW_ROWS:,} rows are split {SEEDS} times, "
        f"and each held-out row is hidden in {MASKS} ways. CatBoost has its default settings, and "
        "unknown values drawn at random from the training rows.",
        ["Model", *header],
        [
            [name, *map("{:.4f}".format, row)]
            for name, row in zip(fits, scores.mean(1), strict=True)
        ],
    )
    yield Table(
        "Accuracy by cohort",
        "The default model, and in brackets release 0.1.0. One of Hypothyroid's four classes has "
        "two patients, whose ranks make a quarter of the AUC in their folds.",
        ["Cohort", *header],
        [
            [name, *map("{:.3f} ({:.3f})".format, ours, theirs, strict=True)]
            for name, ours, theirs in zip(cohorts, scores[0], scores[1], strict=True)
        ],
    )


def faithfulness(cohorts) -> Table:
    rows = []
    for name, cohort in cohorts.items():
        model, inside = learn_model(cohort, NetworkPlan(), 0), []
        target, given = (
            cohort.codebook.target,
            partial(model.network.marginals, targets=cohort.codebook.position),
        )
        for label, state in enumerate(target.states):
            tables, values = given({target.name: state}), cohort.values[cohort.labels == label]
            for finding, own in zip(model.codebook.findings, values.T, strict=True):
                table = list(tables[finding.name].values())
                counts = np.bincount(finding.encode(own) + 1, minlength=len(table) + 1)[1:]
                low, high = binom.interval(0.95, counts.sum(), table)
                inside.extend((low <= counts) & (counts <= high))
        shares = np.bincount(cohort.labels) / len(cohort)
        error = np.abs(list(model.network.posterior(target.name).values()) - shares).max()
        rows.append([name, f"{len(inside):,}", f"{np.mean(inside):.1%}", f"{error:.6f}"])
    return Table(
        "Faithfulness of the default model's tables",
        "Entries of P(finding | class) whose binomial 95% range holds the cohort's own count, with "
        "each patient at the nearest knot.",
        ["Cohort", "Entries", "Within sampling error", "Error in the base rate"],
        rows,
    )


def fit_time(cohorts) -> Table:
    cardiovascular, sparse = cohorts["Cardiovascular"], [1.0] * 10 + [0.0] * 990
    samples = {
        **{
            ("Cardiovascular", size): cardiovascular.take(np.resize(np.arange(70_000), size))
            for size in (300, 70_000, 700_000)
        },
        **{
            (name, len(cohorts[name])): cohorts[name] for name in ("Parkinson voice", "Dermatology")
        },
        **{("Ten useful columns", n): from_normals(n, 0, shifts=sparse)[0] for n in (300, 1000)},
        ("All useful, and correlated", 500): from_normals(500, 0, 0, 1000, 0.5)[0],
    }
    rows = []
    for (name, size), sample in samples.items():
        frame = pd.DataFrame(sample.values).add_prefix("x")
        fit = partial(NetworkClassifier().fit, frame, sample.labels)
        fit()
        ours, forest = cpu_seconds(fit, 1), ["", ""]
        tracemalloc.start()
        fit()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        if size <= len(cardiovascular):
            theirs = cpu_seconds(partial(RandomForestClassifier(200).fit, frame, sample.labels), 1)
            forest = [f"{theirs:.2f}", f"{theirs / ours:.1f}x"]
        shape = f"{size:,} by {frame.shape[1]:,}"
        rows.append([name, shape, f"{ours:.3f}", f"{peak / 2**20:.0f}", *forest])
    return Table(
        "Time to fit the default model",
        "CPU seconds of `NetworkClassifier.fit` on a DataFrame, beside a forest of 200 trees. The "
        "cardiovascular cohort is repeated to reach 700,000 rows, and the wide tables are "
        "simulated.",
        ["Table", "Rows by columns", "Seconds", "Peak MB", "Forest, seconds", "Faster by"],
        rows,
    )


def predict_time(cohort) -> Table:
    frame, rows = pd.DataFrame(cohort.values).add_prefix("x"), []
    ours, theirs = (
        kind().fit(frame, cohort.labels)
        for kind in (NetworkClassifier, HistGradientBoostingClassifier)
    )
    for size in (1, 1000, len(frame)):
        times = [
            cpu_seconds(partial(each.predict_proba, frame[:size]), 1) for each in (ours, theirs)
        ]
        rows.append(
            [f"{size:,}", *(f"{t * 1e3:.2f}" for t in times), f"{times[1] / times[0]:.1f}x"]
        )
    return Table(
        "Time to predict with the default model",
        "CPU milliseconds of `predict_proba` on the cardiovascular cohort, beside scikit-learn's "
        "histogram boosting at its defaults.",
        ["Rows", "Default model", "Histogram boosting", "Faster by"],
        rows,
    )


def tables() -> Iterator[Table]:
    cohorts = dict(real_cohorts())
    with released() as fit_released:
        yield from accuracy(cohorts, fit_released)
    yield faithfulness(cohorts)
    yield fit_time(cohorts)
    yield predict_time(cohorts["Cardiovascular"])
