"""Fixtures that run a test twice: on the embedded stores, and on PostgreSQL, Redis and S3."""

from functools import cache

import pytest

from tests.services.samples import QUICK, flu_cohort


@pytest.fixture(scope="session", params=["platform", "cluster"])
def deployment(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def api(deployment):
    return deployment.api


@pytest.fixture(scope="session")
def flu(api):
    """A trained model that no test changes."""
    return _train_flu(api)


@cache  # each folder that imports the fixtures gets its own copy of them
def _train_flu(api):
    study = QUICK | {"baselines": ["logistic_regression"], "variables": {"ward": {"missing": [9]}}}
    api.train(flu_cohort().assign(id=range(240)), model="shared-flu", id="id", **study)
    return "shared-flu"
