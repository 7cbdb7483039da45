"""The findings that the study's network may use."""

from priora.study import Study
from priora_trainer.cohort import Cohort
from priora_trainer.selection import select_findings


def chosen_findings(cohort: Cohort, study: Study, seed: int) -> tuple[str, ...]:
    """What the study's first selection chooses, and every finding that its experts speak of."""
    chosen = {*select_findings(cohort, study.network_selection, seed)}
    chosen |= {name for name, _ in study.network.mentions()}
    return tuple(name for name in cohort.codebook.position if name in chosen)
