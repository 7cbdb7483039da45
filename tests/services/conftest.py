import itertools
import re
import subprocess
import sys

import pytest

from priora import Client
from tests.services.cluster import Cluster
from tests.services.processes import Embedded, clean_environment
from tests.services.samples import QUICK, flu_cohort, screening_bif

_numbers = itertools.count()


@pytest.fixture(scope="session")
def platform(tmp_path_factory):
    """One `priora up` for all the tests that leave it as they found it."""
    running = Embedded(tmp_path_factory.mktemp("platform"), trainer_workers=2).start()
    yield running
    running.stop()


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    running = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        yield running.start()
    finally:
        running.stop()


@pytest.fixture(scope="session")
def api(platform):
    return platform.api


@pytest.fixture(scope="session")
def client(platform):
    return Client(platform.api.url, platform.api.key)


@pytest.fixture(scope="session")
def flu(client):
    client.wait(client.train(flu_cohort(), {"model": "users-flu", **QUICK}, promote=True))
    return "users-flu"


@pytest.fixture
def screening(api, name):
    """An imported model of the test's own."""
    api.import_network(name, screening_bif(), "disease")
    return name


@pytest.fixture
def name(request):
    """A name for a model or a key that no other test uses."""
    return f"{re.sub('[^a-z]', '', request.node.name)[4:30]}-{next(_numbers)}"


@pytest.fixture
def priora(platform, tmp_path):
    """Runs the command in a folder of the test's own, as the user who started the platform."""

    def run(*arguments, code=0, **settings):
        command = [sys.executable, "-m", "priora", *map(str, arguments)]
        environment = clean_environment(**{"home": platform.home, **settings})
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert (done.returncode, "Traceback" in done.stderr) == (code, False), done.stderr
        return done

    return run
