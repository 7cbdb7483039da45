import uuid

import numpy as np
import pandas as pd
import pytest

from priora.screening import screen
from tests.library.screening.cohorts import patients, read, study, uploaded, visits


def screened(table, **keys):
    return screen(uploaded(table), study(**keys))


def generator():
    return np.random.default_rng(5)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("", np.arange(200)),
        ("k", generator().permutation(200) + 1001),
        ("k", np.sort(generator().choice(5000, 200, replace=False))),
        ("k", generator().choice(400, 200, replace=False)),
        ("k", np.sort(generator().choice(50_000, 200, replace=False))[::-1]),
        ("k", [f"{n:06}" for n in generator().choice(90_000, 200, replace=False)]),
        ("k", np.r_[1:101, 9001:9101]),
        ("k", [f"case {n}" for n in range(200)]),
        ("MRN", generator().choice(10**7, 200, replace=False)),
        ("SampleID", generator().choice(10**7, 200, replace=False)),
        ("Record No.", generator().choice(10**7, 200, replace=False)),
    ],
)
def test_a_row_number_or_identifier_is_left_out(name, values):
    found = screened(patients().assign(**{name: values}))
    assert list(found.codebook.position) == ["marker", "fever", "age"]
    assert "identifier" in next(iter(found.codebook.unused.values()))
    assert found.group is None


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("each", [3, generator().integers(1, 6, 60), 20])
@pytest.mark.parametrize(
    ("name", "spell"),
    [
        ("patient", lambda n: n * n),
        ("Subject_ID", lambda n: n + 17),
        ("k", lambda n: n + 1),
        ("k", lambda n: 1_000_003 + 7919 * n * n),
        ("k", lambda n: f"患者{n}"),
        ("k", lambda n: f"P-{n:03}"),
        ("k", lambda n: str(uuid.uuid5(uuid.NAMESPACE_OID, str(n)))),
    ],
)
def test_a_repeating_identifier_becomes_the_group(name, spell, each, shuffled):
    table, person = visits(each=each)
    order = generator().permutation(len(table)) if shuffled else np.arange(len(table))
    found = screened(table.assign(**{name: [spell(n) for n in person]}).iloc[order])
    assert found.group == name
    assert name not in found.codebook.position
    assert (pd.factorize(found.groups)[0] == pd.factorize(person[order])[0]).all()


@pytest.mark.parametrize("keys", [{}, {"group": "k"}])
@pytest.mark.parametrize("spelling", ["voice_S{:02}_{}", "P{}-V{}"])
def test_recordings_that_are_named_after_their_person_are_grouped_by_person(spelling, keys):
    table, person = visits()
    names = [spelling.format(who, row % 3) for row, who in enumerate(person)]
    found = screened(table.assign(k=names), **keys)
    assert found.group == "k"
    assert (pd.factorize(found.groups)[0] == person).all()


def test_the_prefix_of_a_few_sites_is_no_person():
    found = screened(patients().assign(id=[f"{n % 8}-{n}" for n in range(200)]))
    assert (found.group, found.counts["groups"]) == (None, 200)


@pytest.mark.parametrize(("rows", "spelling"), [(60, "C{}"), (100, "R{}W")])
def test_a_diagnostic_code_is_no_identifier_in_a_small_cohort(rows, spelling):
    codes = generator().choice(np.arange(12, 90), 26, replace=False)
    found = screened(
        patients(rows).assign(k=[spelling.format(n) for n in generator().choice(codes, rows)])
    )
    assert (found.codebook.unused, found.group) == ({}, None)


def test_a_batch_that_cuts_across_people_does_not_replace_them_as_the_group():
    table, person = visits()
    batches = [f"B{n:02}" for n in generator().permutation(180) // 4]
    assert screened(table.assign(patient=person, k=batches)).group == "patient"


def test_names_of_people_become_the_group():
    table, person = visits()
    names = np.array(
        [
            "".join(generator().permutation(list("aeilmnorst"))[: 3 + n % 6]) + chr(97 + n // 6)
            for n in range(60)
        ]
    )
    assert screened(table.assign(who=names[person])).group == "who"


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("rows", [40, 300, 3000])
def test_no_measurement_is_taken_for_an_identifier(rows, seed):
    random, table = np.random.default_rng(seed), patients(rows, seed)
    signal = table["marker"].to_numpy()
    table = table.assign(
        a=random.integers(18, 90, rows),
        b=(18_000 + 2000 * signal).astype(int),
        c=np.exp(12 + 1.5 * signal).astype(int),
        d=(250 + 40 * signal).astype(int) * 1000,
        e=(4_500_000 + 300_000 * signal).astype(int),
        f=(88.4 * (2 + 0.3 * signal).round(1)).astype(int),
        g=random.integers(1, 31, rows),
        h=random.poisson(np.exp(2 + signal / 2)),
        copy_number=np.exp(14 + signal).astype(int),
        admission_type_id=random.integers(1, 7, rows),
        patient=random.choice(["inpatient", "outpatient", "emergency"], rows),
        ID=(4 + signal / 3).round(2),
    )
    for ordered in (table, table.sort_values("diagnosis"), table.sort_values("c")):
        found = screened(ordered)
        assert (found.codebook.unused, found.group) == ({}, None)


def test_a_category_of_many_states_that_decides_the_label_is_kept():
    table = patients(300)
    codes = generator().integers(15, size=300) + 15 * (table["diagnosis"] == "ill")
    table = table.assign(gene=[f"{'ABCDEF'[n % 6]}{n}" for n in codes], site=codes + 1)
    assert screened(table).codebook.unused == {}


@pytest.mark.parametrize("identified", [False, True])
def test_a_measurement_taken_once_for_each_person_is_kept(identified):
    table, person = visits()
    table = table.assign(
        a=generator().integers(30, 80, 60)[person],
        b=generator().normal(3300, 500, 60).astype(int)[person],
        age_days=generator().integers(15_000, 25_000, 60)[person],
        visit=np.tile([1, 2, 3], 60),
    )
    found = screened(table.assign(k=person + 1) if identified else table)
    assert list(found.codebook.unused) == (["k"] if identified else [])


def test_of_nested_identifiers_the_widest_is_the_group():
    table, person = visits()
    table = table.assign(visit_id=np.arange(180), patient_id=person, family_id=person // 2)
    found = screened(table)
    assert found.group == "family_id"
    assert list(found.codebook.unused) == ["visit_id", "patient_id", "family_id"]


@pytest.mark.parametrize("keys", [{"id": "k"}, {"ignore": ["k"]}, {"group": "k"}])
def test_a_repeating_identifier_is_the_group_however_the_study_leaves_it_out(keys):
    table, person = visits()
    assert screened(table.assign(k=person + 1), **keys).group == "k"


def test_keep_overrides_an_identifier():
    table, person = visits()
    found = screened(table.assign(patient=person), keep=["patient"])
    assert "patient" in found.codebook.position
    assert found.group is None


def test_a_group_ignores_case_and_each_empty_cell_is_its_own():
    table = patients(20).assign(who=["a1", "A1 ", "", "", *(f"b{n}" for n in range(16))])
    groups = screened(table, group="who").groups
    assert groups[0] == groups[1]
    assert len(set(groups)) == 19


def test_the_parkinson_recordings_are_grouped_by_person(reference_data):
    found = screen(read(reference_data / "cohorts/parkinson_voice.csv"), study(target="Status"))
    assert (found.group, list(found.codebook.unused), found.counts["groups"]) == ("ID", ["ID"], 80)


def test_the_nameless_wisconsin_identifier_is_the_group(reference_data):
    table = pd.read_csv(reference_data / "cohorts/breast_cancer_wisconsin.data", header=None)
    for ordered in (table, table.sample(frac=1, random_state=0), table.sort_values(0)):
        found = screened(ordered.add_prefix("c"), target="c10")
        assert (found.group, list(found.codebook.unused)) == ("c0", ["c0"])


@pytest.mark.parametrize(
    "name", ["Patientennummer", "N° dossier", "Código", "id_paciente", "患者编号", "номер", "SEQN"]
)
def test_an_identifier_is_known_by_its_name_in_other_languages(name):
    numbers = generator().choice(10**6, 200, replace=False)
    assert list(screened(patients().assign(**{name: numbers})).codebook.unused) == [name]


def test_a_few_codes_under_the_name_of_a_person_are_people_only_if_they_come_in_blocks():
    assert screened(patients().assign(case=generator().integers(1, 4, 200))).group is None
    assert screened(patients().assign(case=np.arange(200) // 50)).group == "case"


def test_a_measurement_constant_for_each_person_groups_rows_and_stays_a_finding():
    table, person = visits()
    weights = generator().choice(np.arange(2000, 4500), 60, replace=False)
    found = screened(table.assign(birth_weight=weights[person]).sample(frac=1, random_state=0))
    assert (found.group, found.counts["groups"], found.codebook.unused) == ("birth_weight", 60, {})
    assert "grouped_by_finding" in [caution.kind for caution in found.cautions]


@pytest.mark.parametrize("name", ["days_since_index_date", "brainstem_mm3", "salary"])
def test_a_quantity_is_not_taken_for_a_spreadsheets_dates(name):
    numbers = generator().normal(43_000, 1500, 200).astype(int)
    found = screened(patients().assign(**{name: numbers, "seen": numbers}))
    assert list(found.codebook.unused) == ["seen"]
