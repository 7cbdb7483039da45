"""Puts a report's sections together."""

from dataclasses import asdict

import numpy as np
import orjson

from priora.model import model_files
from priora_trainer.report.card import model_card
from priora_trainer.report.description import (
    choices,
    cohort_table,
    findings_given_class,
    graph,
    importance,
    risk_curves,
)
from priora_trainer.report.evidence import NETWORK, Evidence
from priora_trainer.report.page import render
from priora_trainer.report.performance import performance
from priora_trainer.report.verdicts import model_cautions, score_cautions
from priora_trainer.validation.step_results import npz


def report_files(evidence: Evidence) -> dict[str, bytes]:
    """`report.json` and `report.html`. A score that is undefined is null."""
    screening, codebook = evidence.screening, evidence.model.codebook
    study, development, folded = screening.study, evidence.development, evidence.kind != "external"
    scored = performance(evidence)
    cautions = (*screening.cautions, *model_cautions(evidence), *score_cautions(scored))
    report = {
        "model": study.model,
        "description": study.description,
        "target": codebook.target.name,
        "classes": evidence.classes,
        "positive": None if evidence.positive is None else evidence.classes[evidence.positive],
        "validation": {
            "kind": evidence.kind,
            "folds": len(evidence.folds) // evidence.repeats if folded else None,
            "repeats": evidence.repeats if folded else None,
            "group": screening.group,
            "seed": study.validation.seed,
        },
        "rows": screening.counts,
        "excluded": [{"column": name, "reason": why} for name, why in codebook.unused.items()],
        "unread": [{"column": m.column, "cells": m.cells} for m in screening.misfits],
        "cautions": [asdict(caution) for caution in cautions],
        **scored,
        "choices": development and choices(development, len(codebook.findings)),
        "importance": importance(evidence),
        "graph": graph(evidence),
        "cohort": cohort_table(evidence),
        "findings_given_class": findings_given_class(evidence.model),
    }
    report["risk_curves"] = risk_curves(evidence.model, report)
    report["model_card"] = model_card(evidence, report)
    document = orjson.dumps(report, option=orjson.OPT_SERIALIZE_NUMPY)
    return {"report.json": document, "report.html": render(orjson.loads(document)).encode()}


def version_files(evidence: Evidence) -> dict[str, bytes]:
    """The model, its report, and the network's first held-out answer for each row."""
    screening = evidence.screening
    first_repeat = np.argsort(evidence.rows[: len(screening.rows)])
    held_out = {
        "rows": screening.rows,
        "labels": screening.labels,
        "groups": screening.groups,
        "probabilities": evidence.examinations[NETWORK].probabilities[first_repeat],
    }
    return {**model_files(evidence.model), **report_files(evidence), "held_out.npz": npz(held_out)}
