"""The expected values are worked out by hand from the screening network's tables."""

from math import log, log2

import pytest

from tests.services.samples import QUICK, flu_cohort, screening_bif


@pytest.fixture(scope="session")
def ask(api):
    api.import_network("questions", screening_bif(), "disease")

    def ask(question, expect=200, **asked):
        return api.post(f"/v1/models/questions/{question}", asked, expect=expect)

    return ask


def disease(ask, **given):
    return ask("query", targets=["disease"], **given)["posteriors"]["disease"]["yes"]


def test_a_query_runs_from_the_diagnosis_to_findings_and_by_default_covers_all(ask):
    posteriors = ask("query", evidence={"disease": "yes"})["posteriors"]

    assert posteriors["itch"]["yes"] == pytest.approx(0.3 * 0.5 + 0.2 * 0.9)
    assert list(posteriors) == ["disease", "first", "second", "rash", "itch"]


def test_evidence_may_be_one_of_several_states_a_likelihood_or_an_intervention(ask):
    assert disease(ask, evidence={"rash": ["mild", "SEVERE"]}) == pytest.approx(0.05 / 0.14)
    flat = {"first": {"positive": 0.5, "negative": 0.5}}
    assert disease(ask, likelihoods=flat) == pytest.approx(0.1)
    leaning = {"disease": {"yes": 3, "no": 1}}
    assert disease(ask, likelihoods=leaning) == pytest.approx(0.3 / 1.2)
    assert disease(ask, do={"rash": "severe"}) == pytest.approx(0.1)


EVEN = {"yes": 0.5}


def test_a_prevalence_replaces_the_base_rate_in_every_posterior(ask):
    reply = ask("query", evidence={"first": "positive"}, prevalence=EVEN)

    assert reply["base_rate"] == pytest.approx({"yes": 0.5, "no": 0.5})
    assert reply["posteriors"]["disease"]["yes"] == pytest.approx(9 / 11)
    assert reply["posteriors"]["second"]["positive"] == pytest.approx((9 * 0.9 + 2 * 0.2) / 11)


def test_a_prevalence_joins_what_else_is_said_of_the_diagnosis(ask):
    leaning = {"disease": {"NO": 1, "yes": 3}}
    assert disease(ask, likelihoods=leaning, prevalence=EVEN) == pytest.approx(0.75)
    for how in ("evidence", "do"):
        posteriors = ask("query", prevalence=EVEN, **{how: {"disease": "yes"}})["posteriors"]
        assert posteriors["first"]["positive"] == pytest.approx(0.9)
    for weights in ({"yes": 1}, {"yes": 1, "maybe": 1}):
        problem = ask("query", 422, likelihoods={"disease": weights}, prevalence=EVEN)
        assert problem["fields"] == ["disease"]


def test_other_questions_about_patients_take_a_prevalence(ask):
    given = {"evidence": {"first": "positive"}, "prevalence": EVEN}

    assert ask("probability", **given)["probability"] == pytest.approx(0.55)
    ill = ask("probability", evidence={"disease": "yes"}, prevalence=EVEN)
    assert ill["probability"] == pytest.approx(0.5)
    assert ask("most-probable", targets=["disease"], **given)["states"] == {"disease": "yes"}
    joint = ask("joint", targets=["disease"], **given)["joint"]
    assert sorted(each["probability"] for each in joint) == pytest.approx([2 / 11, 9 / 11])
    [value] = ask("value-of-information", candidates=["first"], prevalence=EVEN)["values"]
    assert value["bits"] == pytest.approx(0.9928 - (0.4690 + 0.7219) / 2, abs=1e-4)
    assert ask("conflict", 422, **given)["fields"] == ["prevalence"]


def test_an_intervention_on_a_cause_moves_the_odds_as_much_at_any_prevalence(api, name):
    """`first` is positive in 27%, and in 90% with the disease."""
    api.import_network(name, screening_bif(), "first")
    given = {"do": {"disease": "yes"}, "prevalence": {"positive": 0.5}}
    odds = (0.9 / 0.1) / (0.27 / 0.73)

    posterior = api.post(f"/v1/models/{name}/query", given)["posteriors"]["first"]
    seen = api.post(f"/v1/models/{name}/probability", given | {"evidence": {"first": "positive"}})

    assert [posterior["positive"], seen["probability"]] == pytest.approx([odds / (1 + odds)] * 2)


def test_query_and_predict_settle_on_the_same_prevalence(api, name):
    api.import_network(name, screening_bif(), "disease")
    api.put(f"/v1/models/{name}/sites/north", {"prevalence": EVEN})
    api.put(f"/v1/models/{name}/sites/south", {"prevalence": {"yes": 0.25}})
    north, east = (api.with_new_key(name + s, "predict", site=s) for s in ("north", "east"))
    findings, path = {"first": "positive"}, f"/v1/models/{name}/query"

    for caller, options, expected in [
        (east, {}, 1 / 3),
        (north, {}, 9 / 11),
        (north, {"site": "south"}, 0.6),
        (north, {"site": "south", "prevalence": {"yes": 0.4}}, 0.75),
    ]:
        queried = caller.post(path, {"evidence": findings, **options})["posteriors"]["disease"]
        predicted = caller.predict(name, findings, **options)["probabilities"]
        assert [queried["yes"], predicted["yes"]] == pytest.approx([expected] * 2)
    for options in ({"site": "east"}, {"prevalence": 2}, {"prevalence": {"maybe": 0.1}}):
        refusal = north.post(path, options, expect=422)
        assert refusal["detail"] == north.predict(name, {}, expect=422, **options)["detail"]


@pytest.mark.parametrize("target", ["disease", "first"])
def test_impossible_evidence_is_refused_whatever_is_asked(ask, target):
    problem = ask("query", 422, targets=[target], evidence={"rash": "none", "itch": "yes"})

    assert sorted(problem["fields"]) == ["itch", "rash"]


def test_a_misspelt_variable_is_refused_with_a_suggestion(ask):
    assert "Did you mean 'first'?" in ask("query", 422, evidence={"frist": "positive"})["detail"]
    assert "Did you mean 'first'?" in ask("query", 422, targets=["frist"])["detail"]


@pytest.mark.parametrize("value", [float("nan"), [38, float("inf")]])
def test_nan_and_infinity_never_pass_for_unknown(api, flu, value):
    problem = api.post(f"/v1/models/{flu}/query", {"evidence": {"temperature": value}}, expect=422)

    assert problem["fields"] == ["temperature"]


def test_a_measurement_is_given_as_a_number_a_bound_or_a_bin(api, name):
    api.train(flu_cohort().assign(id=range(240)), model=name, id="id", network={"bins": 4}, **QUICK)

    def given(temperature):
        asked = {"evidence": {"temperature": temperature, "id": 3}}
        return api.post(f"/v1/models/{name}/query", asked)["posteriors"]

    schema = api.get(f"/v1/models/{name}/schema")["properties"]["temperature"]
    cuts, bins = schema["x-cuts"], schema["x-states"]
    assert given(cuts[0]) == given(bins[1])  # a value on a cut is in the bin above it
    assert given(cuts[0])["temperature"][bins[1]] == 1
    assert given(f">={cuts[0]}") == given(bins[1:])


def test_the_joint_and_the_most_probable_states(ask):
    joint = ask("joint", targets=["first", "second"])["joint"]
    assert joint[0]["states"] == {"first": "positive", "second": "positive"}
    assert joint[0]["probability"] == pytest.approx(0.1 * 0.81 + 0.9 * 0.04)

    explanation = ask("most-probable", evidence={"rash": "severe"})
    assert set(explanation["states"].values()) == {"yes", "positive"}
    assert explanation["probability"] == pytest.approx(0.9**3)
    assert ask("most-probable", targets=["rash"])["probability"] == pytest.approx(0.86)


def test_the_probability_of_the_evidence_and_its_conflict(ask):
    evidence, together = {"first": "positive", "second": "negative"}, 0.1 * 0.09 + 0.9 * 0.16

    assert ask("probability", evidence=evidence)["probability"] == pytest.approx(together)
    assert ask("conflict", evidence=evidence)["conflict"] == pytest.approx(
        log(0.27 * 0.73 / together)
    )
    impossible = ask("probability", evidence={"rash": "none", "itch": "yes"})
    assert (impossible["probability"], impossible["log_probability"]) == (0, None)


def test_the_value_of_information_is_the_mutual_information(ask):
    def entropy(p):
        return -p * log2(p) - (1 - p) * log2(1 - p)

    (value,) = ask("value-of-information", candidates=["first"])["values"]

    assert value["bits"] == pytest.approx(entropy(0.27) - 0.1 * entropy(0.9) - 0.9 * entropy(0.2))


def test_the_prior_is_the_entry_that_moves_the_posterior_most(ask):
    (entry,) = ask("sensitivity", state="yes", evidence={"first": "positive"}, limit=1)["entries"]

    assert entry["variable"] == "disease"
    assert abs(entry["derivative"]) == pytest.approx(0.9 * 0.2 / 0.27**2)


def test_samples_follow_the_seed_and_the_intervention(ask):
    asked = {"rows": 2000, "seed": 3, "do": {"disease": "yes"}}
    records = ask("sample", **asked)["records"]

    assert records == ask("sample", **asked)["records"]
    assert sum(r["first"] == "positive" for r in records) / 2000 == pytest.approx(0.9, abs=0.025)
    assert ask("sample", 422, rows=10**6)["fields"] == ["rows"]


def test_the_graph_answers_for_itself(ask):
    assert ask("markov-blanket", variable="rash")["markov_blanket"] == ["disease", "itch"]
    tests = {"first": ["first"], "second": ["second"]}
    assert ask("d-separated", **tests)["d_separated"] is False
    assert ask("d-separated", **tests, given=["disease"])["d_separated"] is True
    effect = {"treatment": "first", "outcome": "rash"}
    assert ask("adjustment-set", **effect)["adjustment_set"] == ["disease"]
    assert ask("adjustment-set", **effect, unmeasured=["disease"])["adjustment_set"] is None
