from tests.services.both_deployments import api, deployment, flu  # noqa: F401
