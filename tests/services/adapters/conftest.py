import pytest

from tests.services.adapters.charts import publish


@pytest.fixture(scope="session")
def model(api):
    """The name of the sample study's model, in production."""
    return publish(api, "fhir-diabetes")
