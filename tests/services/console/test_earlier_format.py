"""The stored home has two trained versions of `flu`, and the imported `screening`."""

import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from priora.registry import Registry
from priora.registry.versions import Version
from priora.runtime.settings import Settings
from priora_api.models.upgrades import upgrade_notice
from tests import stored
from tests.services.processes import Embedded

HOME = Path(stored.__file__).with_name("format-1") / "home"
NOTICE = "flu@1 is of an earlier format"


@pytest.fixture(scope="module")
def platform(tmp_path_factory):
    running = Embedded(tmp_path_factory.mktemp("format-1"), trainer_workers=1)
    shutil.copytree(HOME, running.home)
    yield running.start()
    running.stop()


@pytest.fixture(scope="module")
def api(platform):
    return platform.api


def test_a_trained_version_has_a_notice_and_an_imported_one_has_none(api):
    assert api.get("/v1/models/flu")["upgrade"].endswith("`priora retrain flu@1`.")
    assert api.get("/v1/models/screening")["upgrade"] is None
    flu, screening = api.get("/v1/models")["items"]
    assert (NOTICE in flu["upgrade"], screening["upgrade"]) == (True, None)


def test_the_notice_follows_a_versions_format_and_origin(platform):
    registry = Registry(Settings(home=platform.home))

    def notice(model, format=1, **provenance):
        version = Version(model=model, number=9, format=format, provenance=provenance)
        return upgrade_notice(registry, version)

    assert notice("flu", format=2, kind="train", dataset="cohort") is None
    assert notice("flu", kind="train", dataset=None) is None
    assert notice("screening", kind="update", dataset="new rows", base=1) is None
    assert "retrain flu@9 FILE" in notice("flu", kind="update", dataset="new rows", base=1)
    assert "retrain flu@9 FILE" in notice("flu", kind="train", dataset="deleted")


def test_commands_give_the_notice_on_standard_error_alone(priora, tmp_path):
    (tmp_path / "ward.csv").write_text("cough\nyes\n")
    for command in (
        "fields flu",
        "report flu",
        "predict flu cough=yes",
        "predict flu ward.csv",
        "query flu cough=yes --json",
        "export flu flu.bif",
        "models",
    ):
        done = priora(*command.split())
        assert (done.stderr.count(NOTICE), "earlier format" in done.stdout) == (1, False), command
    listed = priora("models", "flu", "--json")
    assert len(json.loads(listed.stdout)) == 2
    assert "flu@2 is of an earlier format" in listed.stderr
    assert "The same holds for flu@1." in listed.stderr
    assert priora("query", "screening").stderr == ""


def test_the_console_gives_the_notice_wherever_the_version_is_shown(console):
    page = console.page
    console.open("models")
    expect(console.row("flu")).to_contain_text("Earlier format")
    expect(console.row("screening")).not_to_contain_text("Earlier format")

    for route, title in [
        ("diagnose/flu", "Diagnose"),
        ("models/flu", "flu"),
        ("network/flu", "Network"),
        ("models/flu@1", "flu@1"),
    ]:
        page.goto(f"{console.api.url}/#/{route}")
        expect(page.get_by_role("heading", name=title, exact=True, level=1)).to_be_visible()
        expect(page.get_by_text(NOTICE)).to_contain_text("priora retrain flu@1")
        console.check_access()
    console.press("Export")
    expect(page.get_by_role("dialog")).to_contain_text(NOTICE)


def test_its_network_has_the_curve_of_what_it_serves(console, api):
    served = api.predict("flu", {"cough": "yes"})["probabilities"]["flu"]
    console.open("network/flu")

    console.press("cough", console.page.get_by_role("group", name="cough", exact=True))

    expect(console.region("Risk curve").locator("dd").last).to_have_text(f"{100 * served:.1f}%")
    expect(console.region("Interactions")).to_have_count(0)
