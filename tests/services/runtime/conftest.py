import pytest

from tests.services.samples import screening_bif


@pytest.fixture
def screening(api, name):
    api.import_network(f"{name}-served", screening_bif(), "disease")
    return f"{name}-served"
