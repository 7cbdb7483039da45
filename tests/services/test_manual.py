"""The manual's commands, run against the demo of a wheel that is unpacked outside the checkout."""

import re
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import psutil
import pytest

from priora.runtime.settings import Settings
from tests.services.processes import Embedded

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    zipfile.ZipFile(next(folder.glob("*.whl"))).extractall(folder / "wheel")
    running = Embedded(folder, "demo", trainer_workers=2)
    running.environment["PYTHONPATH"] = str(folder / "wheel")
    running.start().wait_until(lambda: "Ctrl-C stops" in running.logs(), 600)
    yield running
    family = running.family()
    running.popen.send_signal(signal.SIGINT)
    assert running.popen.wait(30) == 0
    assert not [p for p in psutil.wait_procs(family, 5)[1] if p.status() != psutil.STATUS_ZOMBIE]


def test_the_demo_serves_two_models_and_prints_a_diagnosis(demo):
    said = demo.logs()

    assert "SYNTHETIC" in said
    assert re.search(r"ALS +\d+\.\d%", said)
    assert f"{demo.url}/sign-in#" in said
    assert '"level":"error"' not in said
    report = demo.api.get("/v1/models/breast-cancer/report")
    assert (report["rows"]["used"], report["scores"]["network"]["auc"]["value"] > 0.97) == (
        569,
        True,
    )
    assert b"<script" in demo.api.send("GET", "/sign-in").data


def test_the_readme_and_the_tutorial_run_as_written(demo, tmp_path):
    (tmp_path / "shared").symlink_to(ROOT / "shared")
    (tmp_path / ".venv").symlink_to(sys.prefix)
    script = "".join(blocks("README.md", "bash") + blocks("docs/tutorial.md", "bash"))
    (python,) = blocks("docs/tutorial.md", "python")
    script = f"{script.replace('http://127.0.0.1:8000', demo.url)}python - <<'END'\n{python}END\n"

    done = subprocess.run(
        ["bash", "-ec", script], cwd=tmp_path, env=demo.environment, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    assert "clinic@2 is in production" in done.stdout
    assert demo.api.get("/v1/models/clinic")["version"] == 1
    assert len((tmp_path / "answers.csv").read_text().splitlines()) == 205


def test_every_setting_is_in_the_manual():
    listed = re.findall(r"^\| `PRIORA_(\w+)` \|", (ROOT / "docs/operations.md").read_text(), re.M)

    assert {name.lower() for name in listed} == set(Settings.model_fields)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]
