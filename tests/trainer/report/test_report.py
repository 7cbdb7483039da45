import re
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from priora.screening import screen
from priora_trainer.report.subgroups import split_subgroups
from tests.library.screening.cohorts import patients, study, uploaded
from tests.trainer.experiment.running import cautions_of, held_out_of, model_of, report_of, train


class Page(HTMLParser):
    def __init__(self, files):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(files["report.html"].decode())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def table():
    table = patients(300).assign(site=np.tile(["north", "south"], 150))
    return table.assign(fever=table["fever"].mask(table.index < 10))


@pytest.fixture(scope="module")
def files(table):
    plan = study(
        positive="ill",
        ignore=["site"],
        variables={"age": {"cuts": [50]}},
        baselines=["logistic_regression"],
        decision={"threshold": 0.2},
        validation={"subgroups": ["site", "fever", "marker"]},
    )
    return train(uploaded(table), plan)


@pytest.fixture(scope="module")
def report(files):
    return report_of(files)


def test_scores_are_those_of_the_held_out_predictions(files, report):
    labels, p = (held_out_of(files)[key] for key in ("labels", "probabilities"))
    predicted, network = p.argmax(axis=1), report["scores"]["network"]
    expected = {
        "auc": metrics.roc_auc_score(labels, p[:, 1]),
        "accuracy": metrics.accuracy_score(labels, predicted),
        "kappa": metrics.cohen_kappa_score(labels, predicted),
        "mcc": metrics.matthews_corrcoef(labels, predicted),
        "brier": metrics.brier_score_loss(labels, p[:, 1]),
        "log_loss": metrics.log_loss(labels, p),
    }
    for name, value in expected.items():
        assert network[name]["low"] < value < network[name]["high"]
        assert network[name]["value"] == pytest.approx(value)
    npv = network["by_class"]["ill"]["npv"]["value"]
    assert npv == pytest.approx(metrics.precision_score(labels, predicted, pos_label=1))
    assert report["confusion"]["network"] == metrics.confusion_matrix(labels, predicted).tolist()
    guesses = np.full(len(labels), labels.mean())
    assert report["base_rate"]["log_loss"] == pytest.approx(metrics.log_loss(labels, guesses))


def test_differences_are_paired_and_so_narrower_than_the_scores(report):
    ours, theirs = (scores["auc"] for scores in report["scores"].values())
    gap = report["differences"]["logistic_regression"]["auc"]
    assert gap["value"] == pytest.approx(theirs["value"] - ours["value"])
    assert gap["high"] - gap["low"] < (ours["high"] - ours["low"]) / 1.5


def test_the_threshold_and_the_subgroups_are_scored_as_the_service_decides(table, files, report):
    called = held_out_of(files)["probabilities"][:, 0] >= 0.2
    ill, north = table["diagnosis"] == "ill", table["site"] == "north"
    assert report["decision"]["scores"]["sensitivity"]["value"] == pytest.approx(called[ill].mean())
    first = report["subgroups"]["site"][0]
    assert (first["state"], first["rows"]) == ("north", 150)
    assert first["specificity"]["value"] == pytest.approx(1 - called[north & ~ill].mean())
    assert [each["rows"] for each in report["subgroups"]["marker"]] == [75] * 4
    assert report["subgroups"]["fever"][-1]["state"] is None


def test_table_1_counts_each_state_by_class(table, report):
    ill, findings = table[table["diagnosis"] == "ill"], report["cohort"]["findings"]
    assert findings["fever"]["counts"] == table["fever"].value_counts().to_dict()
    assert findings["fever"]["unknown"] == 10
    age = findings["age"]["by_class"]["ill"]
    assert age["counts"] == {"<50": sum(ill["age"] < 50), ">=50": sum(ill["age"] >= 50)}
    assert age["quartiles"] == pytest.approx(ill["age"].quantile([0.25, 0.5, 0.75]).tolist())


def test_findings_given_a_class_are_the_networks_own_posteriors(files, report):
    posterior = model_of(files).network.posterior("fever", {"diagnosis": "ill"})
    fever = report["findings_given_class"]["findings"]["fever"]
    assert {state: by_class["ill"] for state, by_class in fever.items()} == pytest.approx(posterior)


def test_importance_ranks_the_marker_above_fever_above_noise(report):
    assert [each["finding"] for each in report["importance"]] == ["marker", "fever", "age"]
    assert report["importance"][0]["without"] > 0.1


def test_scores_fall_as_findings_go_missing(report):
    areas = report["missing_fields"]["scores"]["network"]["auc"]
    assert areas[0] == pytest.approx(report["scores"]["network"]["auc"]["value"])
    assert areas[0] > areas[2] > areas[4]


def test_repeated_cross_validation_does_not_narrow_the_intervals(table, report):
    repeated = report_of(train(uploaded(table), study(validation={"repeats": 4})))
    once, often = (each["scores"]["network"]["auc"] for each in (report, repeated))
    assert often["high"] - often["low"] == pytest.approx(once["high"] - once["low"], rel=0.2)
    assert np.sum(repeated["confusion"]["network"]) == 300


def test_a_table_with_more_rows_than_patients_gets_a_caution():
    arcs = [[parent, "diagnosis"] for parent in ("marker", "age", "fever")]
    plan = study(network={"structure": "fixed", "arcs": arcs, "bins": 8})
    report = report_of(train(uploaded(patients(100)), plan))
    assert "'diagnosis' has 128 rows for 100 patients" in cautions_of(report)["sparse_table"]


def test_the_page_shows_the_scores_and_needs_nothing_else(files, report):
    page = Page(files)
    assert f"{report['scores']['network']['auc']['value']:.3f}" in page.text
    assert "polyline" in page.tags
    assert not page.tags & {"script", "link", "img", "iframe"}
    assert all(value.startswith("#") for key, value in page.attributes if key in ("href", "src"))


def test_names_that_look_like_markup_stay_text():
    column, state, label = "<script>$x^2$</script>", '"><img src=x>', "</svg><blink>{{ 7*7 }}"
    table = patients().replace({"yes": state, "ill": label}).rename(columns={"fever": column})
    plan = study(description=label, positive=label, validation={"subgroups": [column]})
    page = Page(train(uploaded(table), plan))
    assert not page.tags & {"script", "img", "blink"}
    assert all(name in page.text for name in (column, state, label))


def test_the_page_of_a_wide_table_stays_short_and_leads_with_the_most_important_finding():
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(100, 150)).round(2))
    files = train(uploaded(noise.add_prefix("x").join(patients(100))), study())
    assert len(report_of(files)["cohort"]["findings"]) == 153
    assert len(files["report.html"]) < 120_000
    assert Page(files).text.partition("Lost without")[2].split()[0].startswith("marker")


@pytest.fixture(scope="module")
def crossed():
    """Illness has a chance of 90% if just one of two signs is there, and else of 10%."""
    rng = np.random.default_rng(0)
    first, second = rng.choice(["no", "yes"], (2, 1500))
    ill = rng.random(1500) < np.where(first != second, 0.9, 0.1)
    findings = {"rash": first, "<blink>": second, "marker": rng.normal(ill, 1).round(2)}
    table = pd.DataFrame(findings | {"diagnosis": np.where(ill, "ill", "well")})
    return train(uploaded(table), study(positive="ill"))


def test_an_interaction_is_listed_and_its_curve_has_the_true_risks(crossed):
    report, page = report_of(crossed), Page(crossed)
    [arc], [curve] = report["graph"]["interactions"], report["risk_curves"]["interactions"]
    assert {arc["from"], arc["to"]} == {curve["finding"], curve["by"]} == {"rash", "<blink>"}
    assert arc["strength"] > 0.9
    risks = [risk for line in curve["lines"] for risk in line["probabilities"]["ill"]]
    assert risks == pytest.approx([0.1, 0.9, 0.9, 0.1], abs=0.05)
    assert f"{arc['from']} and {arc['to']}" in page.text
    assert "blink" not in page.tags


def test_the_subtype_is_drawn_and_counted_without_an_arc_to_each_finding(crossed):
    report, page = report_of(crossed), Page(crossed)
    assert sorted(report["graph"]["subtype"]["findings"]) == ["<blink>", "rash"]
    assert "subtype" not in {arc["from"] for arc in report["graph"]["arcs"]}
    assert page.text.count("subtype →") == 1
    assert "3 findings, with 1 interaction between findings" in page.text


def test_a_measurements_curve_is_near_the_true_one(crossed):
    """Of two unit normal curves a unit apart, in equal classes, the log odds are x - 1/2."""
    [curve] = [c for c in report_of(crossed)["risk_curves"]["findings"] if c["finding"] == "marker"]
    risks = np.interp([-1, 0.5, 2], curve["values"], curve["lines"][0]["probabilities"]["ill"])
    assert risks == pytest.approx([0.182, 0.5, 0.818], abs=0.05)


def test_the_page_says_that_curves_are_not_causal_and_that_nothing_interacts(files, report):
    assert report["risk_curves"]["findings"][0]["finding"] == "marker"
    assert "not a causal effect" in Page(files).text
    assert "No interaction was found" in Page(files).text


def test_table_1_counts_a_patient_at_the_nearest_knot(table, report):
    marker = report["cohort"]["findings"]["marker"]
    distances = np.abs(table["marker"].to_numpy()[:, None] - np.array(marker["knots"]) + 1e-9)
    counts = np.bincount(distances.argmin(axis=1))
    assert list(marker["counts"].values()) == pytest.approx(counts.tolist(), abs=2)  # of ties


def test_a_measurements_bands_add_up_to_one_in_each_class(files):
    rows = Page(files).text.partition("Findings given each class")[2].partition("marker")[2]
    figures = re.findall(r"(\d\.\d{3})\s+(\d\.\d{3})\s", rows.partition("fever")[0])
    assert 4 <= len(figures) <= 6
    assert np.array(figures, float).sum(axis=0) == pytest.approx([1, 1], abs=0.003)


def test_a_measurement_with_knots_is_cut_at_its_quartiles_in_another_table(table, files):
    screening = screen(uploaded(table), study(validation={"subgroups": ["marker"]}))
    knotted = replace(screening, codebook=model_of(files).codebook)
    [marker] = split_subgroups(uploaded(table), knotted)
    assert (len(marker.states), np.bincount(marker.codes).tolist()) == (4, [75] * 4)
