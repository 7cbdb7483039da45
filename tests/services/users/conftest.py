import pytest

from priora import Client
from tests.services.samples import QUICK, flu_cohort


@pytest.fixture(scope="session")
def client(api):
    return Client(api.url, api.key)


@pytest.fixture(scope="session")
def flu(client):
    client.wait(client.train(flu_cohort(), {"model": "users-flu", **QUICK}, promote=True))
    return "users-flu"
