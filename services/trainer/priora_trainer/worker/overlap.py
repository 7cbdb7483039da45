"""Keeps an update from counting a version's training rows twice."""

import pandas as pd

from priora.codebook.columns import read_findings
from priora.errors import Conflict
from priora.registry import Registry
from priora.registry.versions import Version
from priora_trainer.promotion.comparison import ComparedVersion, row_hashes

_TIMES_CHANCE, _MAX_SHARE = 5, 0.05
"""An overlap must exceed both, since rows also match by chance and a few do little harm."""


def refuse_overlap(registry: Registry, version: Version, frame: pd.DataFrame, sha256: str) -> None:
    """Rows that it or a base version learned from would narrow intervals and inflate scores."""
    for earlier in registry.versions.with_bases(version):
        same_file = earlier.provenance.get("sha256") == sha256
        if same_file or _overlaps(ComparedVersion(registry, earlier), frame):
            raise Conflict(
                f"The table repeats patients that {earlier} has already learned from. Update with "
                "the new rows alone, or retrain on the whole table."
            )


def _overlaps(earlier: ComparedVersion, frame: pd.DataFrame) -> bool:
    if earlier.cohort is None:
        return False
    codebook = earlier.model.codebook
    old, new = (row_hashes(read_findings(rows, codebook)[0]) for rows in (earlier.cohort, frame))
    # Two rows are equal by chance about as often between the tables as within the old one.
    chance = (old.duplicated().sum() + 1) * 2 * len(new) / len(old)
    repeated = old.drop_duplicates().isin(new).sum()
    return bool(repeated > max(_TIMES_CHANCE * (chance + 1), _MAX_SHARE * len(new)))
