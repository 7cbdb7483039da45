import re
from pathlib import Path

import pytest
from marshmallow import fields

from priora.errors import InvalidInput
from priora.study import StudySchema, load_study, read_study

ROOT = Path(__file__).parents[3]
LEAST = {"model": "als", "target": "patient_type"}


def keys_of(schema, prefix=""):
    """Each dotted key, with its description."""
    for name, field in schema.load_fields.items():
        key, inner = prefix + (field.data_key or name), field
        yield key, field.metadata.get("description", "")
        if isinstance(field, fields.Dict):
            key, inner = f"{key}.NAME", field.value_field
        elif isinstance(field, fields.List):
            inner = field.inner
        if isinstance(inner, fields.Nested):
            yield from keys_of(inner.schema, f"{key}.")


def test_the_reference_lists_exactly_the_keys_of_the_schemas():
    table = (ROOT / "docs/studies.md").read_text().partition("## Keys")[2]
    assert set(re.findall(r"^\| `([\w.]+)` \|", table, re.M)) == set(dict(keys_of(StudySchema())))


def test_the_references_example_is_a_valid_study(tmp_path):
    example = (ROOT / "docs/studies.md").read_text().split("```yaml")[2].partition("```")[0]
    (tmp_path / "study.yaml").write_text(example)
    assert load_study(read_study(tmp_path / "study.yaml")).validation.subgroups == ("sex", "age")


def test_names_that_yaml_could_take_for_numbers_or_truth_stay_names(tmp_path):
    path = tmp_path / "study.yaml"
    path.write_text("{model: m, target: 14, positive: yes, ignore: [no, 1.0]}")
    study = load_study(read_study(path))
    assert (study.target, study.positive, study.ignore) == ("14", "yes", ("no", "1"))


@pytest.mark.parametrize(
    ("keys", "field", "words"),
    [
        ({"validaton": {}}, "validaton", "Did you mean 'validation'"),
        ({"validation": {"fold": 3}}, "validation.fold", "Did you mean 'folds'"),
        ({"validation": {"folds": 1}}, "validation.folds", "greater than or equal to 2"),
        ({"validation": {"folds": "5"}}, "validation.folds", "without quotes"),
        ({"model": "../als"}, "model", "letters, digits"),
        ({"ignore": [["age"]]}, "ignore.0", "a name or a number"),
        ({"decision": {"threshold": 0.2}}, "positive", "needs the `positive` class"),
    ],
)
def test_a_faulty_study_is_refused_with_the_key_and_the_remedy(keys, field, words):
    with pytest.raises(InvalidInput, match=words) as refusal:
        load_study(LEAST | keys)
    assert refusal.value.fields == (field,)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("model: [", "not valid YAML"),
        ("model: a\nmodel: b", "duplicate key"),
        ("model:\N{NO-BREAK SPACE}als\ntarget: x", "no-break spaces"),
        ("- model", "keys and values"),
    ],
)
def test_a_file_that_is_no_study_is_refused(tmp_path, text, words):
    (tmp_path / "study.yaml").write_text(text, encoding="utf-8")
    with pytest.raises(InvalidInput, match=words):
        read_study(tmp_path / "study.yaml")


@pytest.mark.parametrize("name", ["age", "value", "key"])
def test_an_error_names_its_variable_whatever_that_is_called(name):
    with pytest.raises(InvalidInput) as refusal:
        load_study({"model": "m", "target": "y", "variables": {name: {"cuts": "x"}}})

    assert refusal.value.fields == (f"variables.{name}.cuts",)
