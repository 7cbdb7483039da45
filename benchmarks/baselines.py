"""J48, K* and the k-NN wrapper beside WEKA and scikit-learn, and the cost of serving a baseline."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from zipfile import ZIP_DEFLATED

import numpy as np
import pandas as pd
import skops.io
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.neighbors import KNeighborsClassifier

from benchmarks import weka
from benchmarks.measure import Table, cpu_seconds
from priora.baselines import Baseline
from priora.baselines.j48 import J48
from priora.baselines.kstar import KStar
from priora.baselines.predictors.ensembles import default_forest_size
from priora.codebook import Category
from priora.codebook.columns import infer_codebook, read_column, read_findings
from priora.numerics.arrays import Floats
from priora.study.baselines import Selection
from priora.tables import TableOptions, read_table
from priora_trainer.baselines import Candidate
from priora_trainer.cohort import Cohort
from priora_trainer.estimators.fitting import fit_encoding
from priora_trainer.selection.searches import Subset, search
from priora_trainer.selection.wrappers import wrapper_merit

_HEART = "age sex cp trestbps chol fbs restecg thalach exang oldpeak slope ca thal num"
_COHORTS = {  # each file's target, its group, and the columns that are not findings
    "parkinson_voice.csv": ("Status", "ID", ("ID", "Recording")),
    "ms_conversion.csv": ("group", None, (0, "Initial_EDSS", "Final_EDSS")),
    "heart_cleveland.data": ("num", None, ()),
    "breast_cancer_ljubljana.arff": ("Class", None, ()),
    "dermatology.arff": ("class", None, ()),
    "pima_diabetes.arff": ("class", None, ()),
    "hypothyroid.arff": ("Class", None, ()),
    "cardiovascular_70k.csv": ("cardio", None, ("id",)),
}


def read_cohort(file: str) -> Cohort:
    target, group, left_out = _COHORTS[file]
    options = TableOptions(tuple(_HEART.split())) if file.endswith(".data") else None
    with Path(os.environ["PRIORA_REFERENCE_DATA"], "cohorts", file).open("rb") as stream:
        frame = read_table(stream, file, options)
    unused = [frame.columns[each] if isinstance(each, int) else each for each in left_out]
    codebook = infer_codebook(frame, target, unused=dict.fromkeys(unused, "Not a finding."))
    labels = read_column(frame[target], codebook.target)[0].astype(np.intp)
    groups = pd.factorize(frame[group])[0] if group else np.arange(len(frame))
    return Cohort(codebook, np.ascontiguousarray(read_findings(frame, codebook)[0]), labels, groups)


def classify(name: str, train: Cohort, test: Cohort) -> Floats:
    """What `weka.classify` does, by Priora's estimator of the same name."""
    findings = train.codebook.findings
    states = [len(each.states) if isinstance(each, Category) else 0 for each in findings]
    estimator = {"j48": J48, "kstar": KStar}[name](states=states).fit(train.values, train.labels)
    probabilities = np.zeros((len(test), len(train.codebook.target.states)))
    probabilities[:, estimator.classes_] = estimator.predict_proba(test.values)
    return probabilities


def tables() -> Iterator[Table]:
    cohorts = {file: read_cohort(file) for file in _COHORTS}
    large = cohorts["cardiovascular_70k.csv"]
    days = [365.25 if finding.name == "age" else 1 for finding in large.codebook.findings]
    in_years = replace(large, values=large.values / days)
    yield Table(
        "J48 and KStar",
        "Half of each cohort trains and the other half is predicted, then the reverse. KStar takes "
        "at most 2,000 and 500 of those rows. Agreement is on the likeliest class, over both "
        "halves. Times are CPU milliseconds to fit and predict one half, with "
        "WEKA 3.6 at its best of repeated runs in one JVM. WEKA's KStar "
        "changes with a measurement's unit and Priora's does not, as the last two rows show.",
        ["Classifier", "Cohort", "Agreement", "WEKA", "Priora", "Ratio"],
        [
            *(_against_weka(name, *each) for name in ("j48", "kstar") for each in cohorts.items()),
            _against_weka("kstar", "the same, with age in years and not days", in_years),
        ],
    )
    yield Table(
        "The best-first k-NN wrapper",
        "CPU milliseconds per subset tried on the Parkinson table (240 rows, 45 findings), at one "
        "5-fold cross-validation for each subset; WEKA's default would run up to five. "
        "scikit-learn's sequential selector takes two steps, on rows that are already scaled.",
        ["Wrapper", "Priora", "WEKA", "Ratio", "scikit-learn", "Ratio"],
        [
            _wrapper_row(cohorts["parkinson_voice.csv"], k, objective)
            for k, objective in ((1, "accuracy"), (15, "auc"))
        ],
    )
    yield Table(
        "Serving a random forest",
        "The default forest, beside the same scikit-learn forest stored by skops at the same "
        "compression. Times are CPU milliseconds, with libraries imported. Priora's include "
        "encoding the record.",
        ["Cohort", "Measure", "scikit-learn", "Priora", "Ratio"],
        [
            row
            for file in ("pima_diabetes.arff", "cardiovascular_70k.csv")
            for row in _serving_rows(file, cohorts[file])
        ],
    )


def _against_weka(name: str, file: str, cohort: Cohort) -> list[str]:
    max_train, max_test = (2000, 500) if name == "kstar" else (None, None)
    agreed = []
    for timed, (trained, tested) in enumerate(cohort.folds(2, seed=0)):
        train, test = cohort.take(trained[:max_train]), cohort.take(tested[:max_test])
        theirs, expected = weka.classify(name, train, test, budget=1.2 * timed)
        agreed += list(classify(name, train, test).argmax(axis=1) == expected.argmax(axis=1))
    ours = cpu_seconds(partial(classify, name, train, test), budget=0.3)
    return [name, file, f"{np.mean(agreed):.1%}", *_compared(theirs * 1e3, ours * 1e3)]


def _wrapper_row(cohort: Cohort, k: int, objective: str) -> list[str]:
    selection = Selection("wrapper", classifier="knn", parameters={"k": k}, objective=objective)
    names, tried = sorted(cohort.codebook.position), set()

    def select() -> None:
        merit = wrapper_merit(cohort, names, selection, seed=0)

        def counted(subset: Subset) -> float:
            tried.add(subset)
            return merit(subset)

        search(counted, len(names), selection, seed=0)

    select()
    ours = cpu_seconds(select) / len(tried)
    features = fit_encoding("knn", cohort, names).features(cohort.values)
    scoring = {"auc": "roc_auc"}.get(objective, objective)
    selector = SequentialFeatureSelector(
        KNeighborsClassifier(k), n_features_to_select=2, scoring=scoring
    )
    peers = (
        weka.seconds_per_subset("knn", cohort, "-K", str(k), budget=4),
        cpu_seconds(lambda: selector.fit(features, cohort.labels)) / (2 * features.shape[1] - 1),
    )
    cells = (cell for peer in peers for cell in (f"{peer * 1e3:.1f}", f"{peer / ours:.0f}x"))
    return [f"k = {k}, by {objective}", f"{ours * 1e3:.2f}", *cells]


def _serving_rows(file: str, cohort: Cohort) -> Iterator[list[str]]:
    baseline = Candidate("random_forest", "random_forest").fit(cohort, seed=0)
    features = baseline.encoding.features(cohort.values)
    trees, leaf = default_forest_size(len(cohort))
    forest = RandomForestClassifier(trees, min_samples_leaf=leaf, random_state=0)
    forest.fit(features, cohort.labels)
    ours, theirs = (
        baseline.to_bytes(),
        skops.io.dumps(forest, compression=ZIP_DEFLATED, compresslevel=1),
    )
    for measure, peer, own in (
        (
            "one record",
            lambda: forest.predict_proba(features[:1]),
            lambda: baseline.probabilities(cohort.values[:1]),
        ),
        (
            "loading",
            lambda: skops.io.loads(theirs, trusted=["sklearn.tree._tree.Tree"]),
            lambda: Baseline.from_bytes(ours),
        ),
    ):
        yield [file, measure, *_compared(cpu_seconds(peer) * 1e3, cpu_seconds(own) * 1e3)]
    yield [file, "stored MB", *_compared(len(theirs) / 1e6, len(ours) / 1e6)]


def _compared(theirs: float, ours: float) -> list[str]:
    return [f"{theirs:,.2f}", f"{ours:,.2f}", f"{theirs / ours:.1f}x"]
