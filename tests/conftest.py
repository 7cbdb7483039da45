import os
from pathlib import Path

import pytest
from hypothesis import settings

SERVICES = Path(__file__).parent / "services"
OWN_SERVICES = ("test_embedded_faults.py", "test_manual.py", "test_retention.py")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference_data():
    """The folder of public cohorts and networks, which the project may not redistribute."""
    folder = os.environ.get("PRIORA_REFERENCE_DATA")
    if not folder:
        pytest.skip("PRIORA_REFERENCE_DATA does not name the folder of public reference data")
    return Path(folder)


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail the run if a test is skipped")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share running services go to one of xdist's workers, and so do those of a file."""
    for item in items:
        shares = item.path.is_relative_to(SERVICES) and item.path.name not in OWN_SERVICES
        item.add_marker(pytest.mark.xdist_group("services" if shares else item.path.stem))
