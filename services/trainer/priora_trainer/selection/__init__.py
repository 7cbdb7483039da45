"""Feature selection: a search proposes subsets of findings, and a method scores them."""

from priora_trainer.selection.filters import principal_components
from priora_trainer.selection.selector import select_findings, selection_notes

__all__ = ["principal_components", "select_findings", "selection_notes"]
