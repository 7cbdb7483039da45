"""How well the default model recovers simulated interactions and smooth curves."""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit
from scipy.stats import norm
from sklearn.ensemble import HistGradientBoostingClassifier

from benchmarks.measure import Table
from benchmarks.truths import PLANTED, SMOOTH, from_causes
from priora.scores import log_loss
from priora.study.network import NetworkPlan
from priora_trainer.learning import learn_model

ROWS, COHORTS = 3000, 20


def interactions() -> Table:
    rows = []
    for name, (log_odds, binary, pairs) in PLANTED.items():
        (new, truth), results = from_causes(log_odds, 10_000, COHORTS, binary=binary), []
        planted = {frozenset(f"m{at}" for at in pair) for pair in pairs}
        for seed in range(COHORTS):
            cohort = from_causes(log_odds, ROWS, seed, binary=binary)[0]
            model = learn_model(cohort, NetworkPlan(), 0)
            found = set(map(frozenset, model.interactions))
            booster = HistGradientBoostingClassifier(
                learning_rate=0.05,
                max_iter=1000,
                early_stopping=True,
                n_iter_no_change=50,
                random_state=0,
            ).fit(cohort.values, cohort.labels)
            answers = model.probabilities(new.values), booster.predict_proba(new.values), truth
            losses = [log_loss(new.labels, each) for each in answers]
            results.append([*losses, len(found & planted), len(found - planted)])
        *losses, right, wrong = np.sum(results, axis=0)
        arcs = [f"{right:.0f} of {len(pairs) * COHORTS}", f"{wrong:.0f}"]
        rows.append([name, *(f"{loss / COHORTS:.3f}" for loss in losses), *arcs])
    return Table(
        "Planted interactions",
        f"Mean log loss on new patients, over {COHORTS} cohorts of {ROWS:,} rows and ten findings, "
        "most of them noise. Boosting is scikit-learn's, stopped early.",
        ["Planted", "Default model", "Boosting", "The truth", "Arcs found", "False arcs"],
        rows,
    )


def curves() -> Table:
    sweep, rows = np.zeros((1000, 5)), []
    sweep[:, 0] = np.linspace(*norm.ppf([0.005, 0.995]), len(sweep))
    for name, shape in SMOOTH.items():
        risks = []
        for seed in range(COHORTS):
            cohort = from_causes(lambda x, f=shape: f(x[0]) + 0.8 * x[1], ROWS, seed, findings=5)[0]
            risks.append(100 * learn_model(cohort, NetworkPlan(), 0).probabilities(sweep)[:, 1])
        errors = np.abs(risks - 100 * expit(shape(sweep[:, 0]))).max(axis=1)
        figures = np.abs(np.diff(risks)).max(), np.median(errors), errors.max()
        rows.append([name, *(f"{each:.1f}" for each in figures), str((errors >= 10).sum())])
    return Table(
        "Smooth risk",
        f"Percentage points, over {COHORTS} cohorts of {ROWS:,} rows. A normal measurement is "
        "swept in 1,000 steps from its 0.5th to its 99.5th percentile, and a cohort's error is its "
        "greatest.",
        ["Truth", "Greatest step", "Median error", "Greatest error", "Cohorts at 10 or more"],
        rows,
    )


def tables() -> Iterator[Table]:
    yield interactions()
    yield curves()
