"""Assembles the report, and the files of a version."""

import io
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import orjson

from priora.model import model_files
from priora_trainer.report import description
from priora_trainer.report.model_card import model_card
from priora_trainer.report.model_cautions import model_cautions, score_cautions
from priora_trainer.report.page import render
from priora_trainer.report.performance import performance
from priora_trainer.report.results import NETWORK, ValidationResults


def report_files(results: ValidationResults) -> dict[str, bytes]:
    """`report.json` and `report.html`. A score that is undefined is null."""
    screening, codebook = results.screening, results.model.codebook
    study, training, has_folds = screening.study, results.training, results.kind != "external"
    scored = performance(results)
    cautions = (*screening.cautions, *model_cautions(results), *score_cautions(scored))
    report = {
        "model": study.model,
        "description": study.description,
        "target": codebook.target.name,
        "classes": results.classes,
        "positive": None if results.positive is None else results.classes[results.positive],
        "validation": {
            "kind": results.kind,
            "folds": len(results.folds) // results.repeats if has_folds else None,
            "repeats": results.repeats if has_folds else None,
            "group": screening.group,
            "seed": study.validation.seed,
        },
        "rows": screening.counts,
        "excluded": [{"column": name, "reason": why} for name, why in codebook.unused.items()],
        "unread": [{"column": m.column, "cells": m.cells} for m in screening.invalid_cells],
        "cautions": [asdict(caution) for caution in cautions],
        **scored,
        "choices": training and description.choices(training, len(codebook.findings)),
        "importance": description.importance(results),
        "graph": description.graph(results),
        "cohort": description.cohort_table(results),
        "findings_given_class": description.findings_given_class(results.model),
    }
    report["risk_curves"] = description.risk_curves(results.model, report)
    report["model_card"] = model_card(results, report)
    document = orjson.dumps(report, option=orjson.OPT_SERIALIZE_NUMPY)
    return {"report.json": document, "report.html": render(orjson.loads(document)).encode()}


def version_files(results: ValidationResults) -> dict[str, bytes]:
    """The model, its report, and each row's held-out prediction from the first repeat."""
    screening = results.screening
    first_repeat = np.argsort(results.rows[: len(screening.rows)])
    held_out = {
        "rows": screening.rows,
        "labels": screening.labels,
        "groups": screening.groups,
        "probabilities": results.predictions[NETWORK].probabilities[first_repeat],
    }
    return {**model_files(results.model), **report_files(results), "held_out.npz": npz(held_out)}


def npz(arrays: Mapping[str, Any]) -> bytes:
    archive = io.BytesIO()
    np.savez(archive, allow_pickle=False, **arrays)
    return archive.getvalue()
