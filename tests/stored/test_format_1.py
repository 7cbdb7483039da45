"""Versions of format 1 give the answers that they were validated with.

`diagnoses_of_format_1.json` has what `diagnose` of release 0.1.0 replied, with every extra. The
home has no tempered version, so in some replies its tree-augmented one was first given a power.
"""

import json
import shutil
from pathlib import Path

import pytest

from priora.diagnosis import EXTRAS, diagnose
from priora.errors import Conflict
from priora.model import load_model, model_files
from tests.services.processes import Embedded
from tests.services.samples import flu_cohort
from tests.stored.test_released_formats import assert_holds

FOLDER = Path(__file__).with_name("format-1")
VERSIONS = FOLDER / "home" / "blobs" / "versions"
DIAGNOSES = json.loads(FOLDER.with_name("diagnoses_of_format_1.json").read_text())


def stored(version, power=None):
    files = {path.name: path.read_bytes() for path in (VERSIONS / version).glob("*.*")}
    if power:
        document = json.loads(files["model.json"]) | {"calibration": {"power": power}}
        files["model.json"] = json.dumps(document).encode()
    return load_model(files.__getitem__)


@pytest.mark.parametrize(("version", "power", "record", "prevalence", "reply"), DIAGNOSES)
def test_a_stored_model_replies_as_the_release_did(version, power, record, prevalence, reply):
    [now] = diagnose(stored(version, power), [record], include=EXTRAS, prevalence=prevalence)

    assert_holds(now, reply, "reply", tolerance=1e-9)


def test_a_scorecard_is_never_stored_as_if_it_were_its_network():
    with pytest.raises(Conflict, match="Retrain"):
        model_files(stored(DIAGNOSES[0][0]))


def test_a_calibrated_version_takes_new_rows_only_once_it_is_retrained(tmp_path):
    platform = Embedded(tmp_path, trainer_workers=1)
    shutil.copytree(FOLDER / "home", platform.home)
    try:
        api = platform.start().api
        rows = {"dataset": api.upload(flu_cohort(60, seed=1))}

        refused = api.ended(api.post("/v1/models/flu@1/update", rows))

        assert refused["state"] == "failed"
        assert "Retrain it" in refused["error"]
        retrained = api.succeeded(api.post("/v1/models/flu@1/retrain", {}))["version"]
        assert api.succeeded(api.post(f"/v1/models/flu@{retrained}/update", rows))["version"]
    finally:
        platform.stop()
