"""Diagnoses of records: probabilities, intervals, explanations and next tests."""

from priora.diagnosis.reply import EXTRAS, diagnose, diagnose_parsed, warm
from priora.diagnosis.risk_curves import risk_curve

__all__ = ["EXTRAS", "diagnose", "diagnose_parsed", "risk_curve", "warm"]
