"""Upgrade notices for versions that are stored in an earlier format."""

from priora.errors import Conflict, NotFound
from priora.registry import Registry
from priora.registry.cases import original_cohort
from priora.registry.versions import Version

ONE_NETWORK_FORMAT = 2
"""From this format on, `predict` serves a version's network with no post-hoc calibration."""


def upgrade_notice(registry: Registry, version: Version) -> str | None:
    if version.format >= ONE_NETWORK_FORMAT or not _was_trained(registry, version):
        return None
    command = f"`priora retrain {version}`"
    try:
        original_cohort(registry, version)
    except Conflict, NotFound:
        command = f"`priora retrain {version} FILE`, where FILE is the whole cohort"
    return (
        f"{version} is of an earlier format, so its diagnoses can differ from its network's "
        f"queries and exports. Retraining upgrades it: {command}."
    )


def _was_trained(registry: Registry, version: Version) -> bool:
    """An imported or expert network has no calibration, and an update keeps its base's."""
    return bool(registry.versions.with_bases(version)[-1].provenance.get("dataset"))
