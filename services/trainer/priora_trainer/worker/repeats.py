"""Keeps an update from counting a version's own patients a second time."""

import pandas as pd

from priora.codebook import Codebook
from priora.codebook.columns import read_findings
from priora.errors import Conflict
from priora.registry import Registry
from priora.registry.versions import Version
from priora_trainer.promotion.comparison import Contender

_TIMES_CHANCE, _MOST_REPEATED = 5, 0.05
"""Repeats count if they are this many times what chance would give, and this part of the table."""


def refuse_repeats(registry: Registry, version: Version, frame: pd.DataFrame, sha256: str) -> None:
    """Refuses the file behind this version or one of its bases, or a table with many of its rows.

    Those rows would narrow every interval, and would be scored as if they were held out.
    """
    for earlier in registry.versions.with_bases(version):
        if earlier.provenance.get("sha256") == sha256 or _repeats(
            Contender(registry, earlier), frame
        ):
            raise Conflict(
                f"The table repeats patients that {earlier} has already learned from. Update with "
                "the new rows alone, or retrain on the whole table."
            )


def _repeats(earlier: Contender, frame: pd.DataFrame) -> bool:
    if earlier.cohort is None:
        return False
    old, new = (_hashes(rows, earlier.model.codebook) for rows in (earlier.cohort, frame))
    # Two rows are equal by chance about as often between the tables as within the old one.
    chance = (old.duplicated().sum() + 1) * 2 * len(new) / len(old)
    repeated = old.drop_duplicates().isin(new).sum()
    return bool(repeated > max(_TIMES_CHANCE * (chance + 1), _MOST_REPEATED * len(new)))


def _hashes(frame: pd.DataFrame, codebook: Codebook) -> pd.Series:
    return pd.util.hash_pandas_object(pd.DataFrame(read_findings(frame, codebook)[0]), index=False)
