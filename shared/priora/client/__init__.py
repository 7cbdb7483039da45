"""The Python client of the gateway."""

from priora.client.api import Client, JobFailed

__all__ = ["Client", "JobFailed"]
