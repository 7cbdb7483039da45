"""Runs the integrator's page from top to bottom, as a reader would."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.services.samples import QUICK, flu_cohort

PAGE = (Path(__file__).parents[3] / "docs/integration.md").read_text()
BETWEEN = "=== next request ==="


def is_within(shown, real):
    """The page shortens replies, and has `…` for text that varies. Fractions vary too."""
    if isinstance(shown, dict):
        return all(key in real and is_within(value, real[key]) for key, value in shown.items())
    if isinstance(shown, list):
        return len(shown) <= len(real) and all(map(is_within, shown, real, strict=False))
    if isinstance(shown, str):
        return re.fullmatch(".*".join(map(re.escape, shown.split("…"))), real, re.S) is not None
    return isinstance(real, float) if isinstance(shown, float) else shown == real


@pytest.mark.skipif(not all(map(shutil.which, ("curl", "jq"))), reason="needs curl and jq")
def test_each_request_on_the_page_gets_the_reply_that_is_shown(api, tmp_path):
    study = YAML(typ="safe", pure=True).load(re.search(r"```yaml\n(.*?)```", PAGE, re.S)[1])
    api.train(flu_cohort(), **QUICK | study)
    examples = re.findall(r"```sh\n(.*?)```\s*```json\n(.*?)```", PAGE, re.S)
    script = f"echo '{BETWEEN}'\n".join(request for request, _ in examples)

    run = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        env=os.environ | {"PRIORA_URL": api.url, "ADMIN_KEY": api.key},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )

    assert run.returncode == 0, run.stderr
    assert len(examples) == PAGE.count("```sh")
    for (request, shown), real in zip(examples, run.stdout.split(BETWEEN), strict=True):
        assert is_within(json.loads(shown), json.loads(real)), (request, real)
