import json

import numpy as np
import pandas as pd
import pytest

from priora.errors import InvalidInput
from priora.screening import profile, screen
from tests.library.screening.cohorts import patients, read, study, uploaded


def screened(table, **keys):
    return screen(uploaded(table), study(**keys))


def cautions(found):
    return {caution.kind: caution for caution in found.cautions}


def recorded(table, **shares):
    """A measurement that is known for these shares of each class."""
    random = np.random.default_rng(1)
    known = random.random(len(table)) < table["diagnosis"].map(shares)
    return table.assign(stage=np.where(known, random.normal(size=len(table)).round(2), np.nan))


@pytest.mark.parametrize(("ill", "well"), [(1, 0), (0, 1), (0.5, 0), (0.97, 0.03)])
def test_a_column_whose_presence_reveals_the_label_is_left_out_unless_kept(ill, well):
    table = recorded(patients(), ill=ill, well=well)
    assert "presence" in screened(table).codebook.unused["stage"]
    kept = screened(table, keep=["stage"])
    assert "stage" in kept.codebook.position
    assert cautions(kept)["uneven_recording"].columns == ("stage",)


def staged(table, stages, otherwise):
    ill = table["diagnosis"] == "ill"
    return table.assign(stage=np.where(ill, np.resize(stages, len(table)), otherwise))


@pytest.mark.parametrize(
    ("stages", "placeholder"),
    [
        (["I", "II", "III"], "Unknown"),
        (["I", "II", "III"], "not applicable"),
        (["I", "II", "III"], "-"),
        ([1, 2, 3, 4], 9),
        ([0, 1, 2, 3], -1),
        (np.arange(5, 60) / 2, 999),
        (np.arange(5, 60) / 2, -99),
    ],
)
def test_a_placeholder_does_not_hide_a_leak(stages, placeholder):
    assert "presence" in screened(staged(patients(), stages, placeholder)).codebook.unused["stage"]


@pytest.mark.parametrize(
    ("ill", "well"),
    [(["+", "++"], "-"), (["mild", "severe"], "none"), ([1, 2], 0), ([0, 1], -1), ([6, 7, 8], 9)],
)
def test_a_normal_result_that_every_control_has_is_no_placeholder(ill, well):
    assert screened(staged(patients(), ill, well)).codebook.unused == {}


def test_a_column_that_only_the_healthy_lack_is_left_out():
    table = patients(300)
    table["diagnosis"] = table["diagnosis"].mask(table["age"] > 65, "other")
    assert "stage" in screened(recorded(table, ill=1, other=1, well=0)).codebook.unused


@pytest.mark.parametrize(("ill", "well"), [(0.9, 0.3), (1, 0.9), (0.2, 0.2), (0.02, 0)])
def test_a_column_that_is_merely_recorded_unevenly_is_kept(ill, well):
    found = screened(recorded(patients(), ill=ill, well=well))
    assert "stage" in found.codebook.position
    assert ("uneven_recording" in cautions(found)) == (ill - well > 0.5)


def test_the_ms_table_loses_its_row_number_and_both_edss_columns(reference_data):
    found = screen(read(reference_data / "cohorts/ms_conversion.csv"), study(target="group"))
    assert list(found.codebook.unused) == ["Unnamed: 0", "Initial_EDSS", "Final_EDSS"]


def test_near_perfect_predictors_are_kept_with_a_caution():
    table = patients()
    ill = table["diagnosis"] == "ill"
    found = screened(table.assign(assay=table["marker"] - 9 * ill, biopsy=ill))
    assert found.codebook.unused == {}
    assert set(cautions(found)["near_perfect"].columns) == {"assay", "biopsy"}


def test_a_category_is_not_near_perfect_for_having_many_rare_states():
    table = patients(60)
    codes = np.arange(60) % 14 + 14 * (table["diagnosis"] == "ill")
    found = screened(table.assign(ward=[chr(0x4E00 + code) for code in codes]))
    assert "ward" in found.codebook.position
    assert "near_perfect" not in cautions(found)


@pytest.mark.parametrize(
    ("name", "target", "pointed_out"),
    [
        ("time", "DEATH_EVENT", True),
        ("Survival Months", "diagnosis", True),
        ("futime", "diagnosis", True),
        ("time", "diagnosis", False),
        ("prothrombin_time", "death", False),
    ],
)
def test_a_length_of_follow_up_is_kept_with_a_caution(name, target, pointed_out):
    found = screened(patients().rename(columns={"age": name, "diagnosis": target}), target=target)
    assert name in found.codebook.position
    assert ("follow_up" in cautions(found)) == pointed_out


def test_a_column_of_one_value_is_left_out_so_that_a_patient_may_have_another():
    table = patients().assign(hiv=0, ticked=["x", ""] * 100, stated=0)
    unused = screened(table, variables={"stated": {"states": [0, 1]}}).codebook.unused
    assert unused == {
        "hiv": "Its only value is '0'.",
        "ticked": "Its only value is 'x'. If an empty cell means no, say so under `variables`, "
        'as in `ticked: {blank: "no"}`.',
    }


def test_a_sound_table_draws_no_caution():
    assert not screened(patients()).cautions


def test_copied_rows_are_counted_and_share_a_group_with_their_originals():
    table = patients()
    found = screened(pd.concat([table, table[:30]]).assign(id=np.arange(230)))
    assert (found.counts["duplicate"], found.counts["groups"]) == (30, 200)
    assert (found.groups[200:] == found.groups[:30]).all()
    assert "30 duplicate rows" in cautions(found)["duplicates"].message


def test_patients_who_are_alike_by_chance_stay_apart():
    found = screened(patients()[["fever", "diagnosis"]])
    assert (found.counts["duplicate"], found.counts["groups"]) == (196, 200)


def test_copies_do_not_chain_hospitals_into_one_group():
    table = patients().assign(site=np.arange(200) % 4)
    copies = table[:8].assign(site=lambda rows: (rows["site"] + 1) % 4)
    found = screened(pd.concat([table, copies]), group="site")
    assert (found.counts["duplicate"], found.counts["groups"]) == (8, 4)
    assert "few_groups" in cautions(found)


def test_a_cohort_with_few_patients_for_its_findings_gets_a_caution():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 20))).add_prefix("x")
    assert "small_cohort" in cautions(screened(patients(60).join(noise)))


def test_rows_without_a_label_are_counted_and_left_out():
    table = patients()
    table.loc[[0, 5], "diagnosis"] = ["", "?"]
    found = screened(table)
    assert (found.counts["used"], found.counts["unlabelled"]) == (198, 2)
    assert found.rows[:5].tolist() == [1, 2, 3, 4, 6]


def test_values_outside_a_declared_range_become_unknown_and_are_counted():
    table = patients()
    table.loc[[3, 4], "age"] = [455, -1]
    found = screened(table, variables={"age": {"range": [0, 120]}})
    assert np.flatnonzero(np.isnan(found.values[:, 2])).tolist() == [3, 4]
    assert "2 values of 'age'" in cautions(found)["unread_values"].message


@pytest.mark.parametrize("name", ["", "Unnamed: 0"])
def test_a_nameless_column_can_be_named_either_way(name):
    table = patients()
    table.insert(0, "", np.arange(200))
    assert "Unnamed: 0" in screened(table, keep=[name]).codebook.position


@pytest.mark.parametrize(
    ("keys", "field", "words"),
    [
        ({"target": "diagnossis"}, "target", "Did you mean 'diagnosis'"),
        ({"target": "ward"}, "target", "only one class, 'A'"),
        ({"target": "empty"}, "target", "no values"),
        ({"target": "marker"}, "target", "too many"),
        ({"positive": "sick"}, "positive", "'ill', 'well'"),
        ({"ignore": ["markr"]}, "ignore", "Did you mean 'marker'"),
        ({"variables": {"agee": {"unit": "a"}}}, "variables", "Did you mean 'age'"),
        ({"validation": {"subgroups": ["zzz"]}}, "validation.subgroups", "It has 'marker'"),
        ({"group": "diagnosis"}, "group", "names the target"),
        ({"group": "ward"}, "group", "none can be held out"),
        ({"keep": ["age"], "ignore": ["age"]}, "keep", "both"),
        ({"ignore": ["marker", "fever", "age", "ward"]}, "keep", "No column is left"),
        ({"ignore": ["age"], "network": {"arcs": [["age", "fever"]]}}, "network.arcs", "left out"),
    ],
)
def test_a_study_that_does_not_fit_its_table_is_refused(keys, field, words):
    with pytest.raises(InvalidInput, match=words) as refusal:
        screened(patients().assign(ward="A", empty=""), **keys)
    assert refusal.value.fields == (field,)


def test_a_table_of_three_rows_is_refused_for_its_size():
    with pytest.raises(InvalidInput, match="only 3 rows"):
        screened(patients(3).assign(diagnosis=["ill", "well", "well"]))


def test_a_profile_describes_each_column():
    table = pd.DataFrame({"sex": ["f", "m", "f", ""], "mass": [61.5, 80, 72, 90], "note": ""})
    sex, mass, note = profile(uploaded(table))["columns"]
    assert sex == {
        "name": "sex",
        "kind": "category",
        "unknown": 0.25,
        "states": ["f", "m"],
        "counts": [2, 1],
    }
    assert mass == {"name": "mass", "kind": "measurement", "unknown": 0, "range": [61.5, 90]}
    assert (note["kind"], note["unknown"]) == ("unusable", 1)


def test_with_a_study_a_profile_says_what_would_be_left_out_and_why():
    table = recorded(patients(), ill=1, well=0).assign(patient=np.arange(200) // 2)
    found = json.loads(json.dumps(profile(uploaded(table), study()), allow_nan=False))
    roles = [column["role"] for column in found["columns"]]
    assert roles == ["finding", "finding", "finding", "target", "excluded", "group"]
    assert found["group"] == "patient"
    assert "presence" in found["excluded"][0]["reason"]
