"""A model card, in the order of the TRIPOD+AI checklist (Collins et al., BMJ 2024)."""

import numpy as np

from priora.text.phrases import counted, listed
from priora_trainer.report.results import NETWORK, ReportSection, ValidationResults


def model_card(results: ValidationResults, report: ReportSection) -> list[ReportSection]:
    """A topic's `text` is None where only the study's authors can supply it."""
    screening, codebook = results.screening, results.model.codebook
    study, counts = screening.study, screening.counts
    network, sizes = report["scores"][NETWORK], report["cohort"]["classes"]
    findings = results.findings
    grouped = f", in {counts['groups']:,} groups by {screening.group!r}" if screening.group else ""
    split_by = listed([each.column for each in results.subgroups])
    topics = {
        "Objectives": study.description,
        "Data sources, setting and dates": None,
        "Participants": f"{counts['used']:,} of the table's {counts['total']:,} rows{grouped}.",
        "Data preparation": (
            f"{counted(len(codebook.unused), 'column')} left out in training. "
            f"{counted(counts['duplicate'], 'duplicate row')}. "
            f"{counted(sum(each.cells for each in screening.invalid_cells), 'value')} taken as "
            "unknown for being implausible or unreadable."
        ),
        "Outcome": f"{codebook.target.name!r}, with the classes {listed(results.classes)}.",
        "Predictors": f"{counted(len(findings), 'finding')}: {listed(findings, 12)}.",
        "Sample size": (
            "The table was used as it came; no size was calculated. The smallest class has "
            f"{counted(min(sizes.values()), 'row')}."
        ),
        "Missing data": _missing_data(results),
        "Analytical methods": _methods(results),
        "Class imbalance": (
            "The network's probabilities are not rebalanced. Where the default model undersamples "
            "a very large cohort's common classes to save time, an offset corrects for it."
        ),
        "Fairness": (
            f"Scores are broken down by {split_by}."
            if split_by
            else "Not examined. List columns under `validation.subgroups` to do so."
        ),
        "Model output": _output(results),
        "Ethical approval, funding and patient involvement": None,
        "Model specification": f"{_specification(report['graph'])} It can be exported.",
        "Model performance": (
            f"AUC {_estimate(network['auc'])}, accuracy {_estimate(network['accuracy'])}, "
            f"log loss {_estimate(network['log_loss'])}."
        ),
        "Limitations": (
            f"The scores describe patients like these, at this cohort's prevalence. "
            f"{'No other cohort was tried. ' if results.kind != 'external' else ''}"
            f"The report lists {counted(len(report['cautions']), 'caution')}."
        ),
        "Usability in care": (
            "Any finding may be left out of a record. A value that the model cannot read is "
            "refused. The answer supports a clinician's judgement and does not replace it."
        ),
    }
    return [{"topic": topic, "text": text} for topic, text in topics.items()]


def _specification(graph: ReportSection) -> str:
    findings, subtype = len(graph["findings"]), graph["subtype"]
    if graph["interactions"] is None:
        variables = counted(1 + findings + len(graph["latent"]), "variable")
        return f"A Bayesian network of {variables} and {counted(len(graph['arcs']), 'arc')}."
    network = (
        f"A Bayesian network of the diagnosis and {counted(findings, 'finding')}, with "
        f"{counted(len(graph['interactions']), 'interaction')} between findings."
    )
    if subtype is None:
        return network
    return (
        f"{network} A latent subtype with {subtype['states']} states is a parent of "
        f"{counted(len(subtype['findings']), 'finding')}."
    )


def _missing_data(results: ValidationResults) -> str:
    unknown = (
        f"{np.isnan(results.cohort.values).mean():.1%} of values are unknown. The network sums "
        "over an unknown finding, and takes no evidence from its being unknown."
    )
    blank = [each.name for each in results.model.codebook.findings if each.blank is not None]
    if not blank:
        return unknown
    return (
        f"{unknown} An empty cell of {listed(blank, 12)} is not counted as unknown: it was read as "
        "the state that the study names, which is evidence like any other."
    )


def _methods(results: ValidationResults) -> str:
    study, variables = results.screening.study, results.model.codebook.findings
    folds = (
        f"Stratified {len(results.folds) // results.repeats}-fold cross-validation with groups "
        f"kept whole, {counted(results.repeats, 'repeat')}, seed {study.validation.seed}."
    )
    selects = len(results.findings) < len(variables)
    selection = f", on findings chosen by {study.selection[0].label}" if selects else ""
    method = {
        "external": "External validation of a stored version, with nothing refitted.",
        "update": (
            "An update of an earlier version's tables with new rows; its graph was kept. "
            f"It was validated on the new rows only, and has no baselines. {folds}"
        ),
        "cross_validation": (
            f"Structure {study.network.structure!r} with smoothing {study.network.smoothing!r}"
            f"{selection}. {folds} Binning, imputation, selection, tuning and calibration were "
            "repeated inside each fold. The served model was then fitted on all rows."
        ),
    }[results.kind]
    for direction, verb in (1, "rise"), (-1, "fall"):
        if names := [f.name for f in variables if f.monotone == direction]:
            method += f" The study lets risk only {verb} with {listed(names, 12)}."
    return f"{method} Intervals are 95% percentiles of a bootstrap of whole groups."


def _output(results: ValidationResults) -> str:
    decision = results.model.decision
    if decision.threshold is None:
        return "A probability for each class. The prediction is the most probable class."
    return (
        f"A probability for each class. {decision.positive!r} is called from a probability of "
        f"{decision.threshold:.3g}."
    )


def _estimate(score: ReportSection) -> str:
    if np.isnan(score["value"]):
        return "undefined"
    return f"{score['value']:.3f} ({score['low']:.3f} to {score['high']:.3f})"
