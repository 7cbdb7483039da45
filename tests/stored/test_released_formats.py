"""What any release stored opens, whole, in this one."""

import json
import shutil
from pathlib import Path

import pytest

from priora.registry import Registry
from priora.registry.backup import restore
from priora.registry.database import Paging
from priora.registry.versions import FORMAT
from priora.runtime.settings import Settings
from tests.services.processes import Embedded

every_format = pytest.mark.parametrize(
    "folder",
    [Path(__file__).with_name(f"format-{number}") for number in range(1, FORMAT + 1)],
    ids=lambda folder: folder.name,
)


def assert_holds(now, then, where, tolerance=1e-6):
    """A later release may add to a reply. It may not lose or change anything."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value, f"{where}.{key}", tolerance)
    elif isinstance(then, list):
        for index, pair in enumerate(zip(now, then, strict=True)):
            assert_holds(*pair, f"{where}[{index}]", tolerance)
    else:
        expected = pytest.approx(then, abs=tolerance) if isinstance(then, float) else then
        assert now == expected, where


@every_format
def test_a_stored_home_gives_the_replies_that_it_gave_and_retrains(folder, tmp_path):
    platform = Embedded(tmp_path, trainer_workers=1)
    shutil.copytree(folder / "home", platform.home)
    try:
        api = platform.start().api
        for *request, reply in json.loads((folder / "replies.json").read_text()):
            assert_holds(api.call(*request), reply, request[1])
        assert api.get("/v1/models/flu/report")["rows"]["used"] == 80
        assert api.succeeded(api.post("/v1/models/flu@2/retrain", {"promote": True}))["promotion"]
    finally:
        platform.stop()


@every_format
def test_a_stored_backup_restores(folder, tmp_path):
    registry = Registry(Settings(home=tmp_path))

    counts = restore(registry, folder / "backup.tar.gz")

    assert (counts["versions"], counts["predictions"]) == (3, 1)
    for version in registry.versions.page("flu", Paging()).items:
        registry.versions.verify(version)
