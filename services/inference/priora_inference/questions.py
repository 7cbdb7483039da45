"""Exact queries of a version's network. Evidence is given as a record's raw values."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from priora.codebook import Category, Measurement, Variable
from priora.diagnosis.prevalence import Prevalence, read_prevalence
from priora.errors import InvalidInput, TooLarge
from priora.model import Model

Answer = dict[str, Any]

_MAX_SAMPLED_CELLS = 2_000_000
"""Keeps a reply to some tens of megabytes."""


def query(model: Model, targets: list[str] | None = None, **given: Any) -> Answer:
    posteriors = model.network.marginals(targets=targets, **_network_evidence(model, **given))
    return {"posteriors": posteriors, "base_rate": _base_rate(model, given.get("prevalence"))}


def joint(model: Model, targets: list[str], **given: Any) -> Answer:
    return {"joint": model.network.joint(targets, **_network_evidence(model, **given))}


def most_probable(model: Model, targets: list[str] | None = None, **given: Any) -> Answer:
    evidence, names = (
        _network_evidence(model, **given),
        _unobserved(model, **given) if targets is None else targets,
    )
    return vars(model.network.most_probable(targets=names, **evidence))


def probability(model: Model, **given: Any) -> Answer:
    """JSON has no minus infinity, so impossible evidence has a null logarithm."""
    logarithm = model.network.log_probability(**_network_evidence(model, **given))
    if logarithm > -math.inf and given.get("do"):  # `do` can change the normalising constant
        population = _network_evidence(model, do=given["do"], prevalence=given.get("prevalence"))
        logarithm -= model.network.log_probability(**population)
    return {"probability": math.exp(logarithm), "log_probability": logarithm}


def conflict(model: Model, **given: Any) -> Answer:
    return {"conflict": model.network.conflict(**_network_evidence(model, **given))}


def value_of_information(
    model: Model, target: str | None = None, candidates: list[str] | None = None, **given: Any
) -> Answer:
    target = target or model.codebook.target.name
    evidence = _network_evidence(model, **given)
    if candidates is None:
        candidates = [v for v in _unobserved(model, **given) if v not in (target, model.subtype)]
    bits = model.network.value_of_information(target, candidates=candidates, **evidence)
    return {"target": target, "values": [{"variable": v, "bits": b} for v, b in bits.items()]}


def sensitivity(
    model: Model, state: str, limit: int, target: str | None = None, **given: Any
) -> Answer:
    target = target or model.codebook.target.name
    evidence, state = _network_evidence(model, **given), _one_state(model, target, state)
    entries = model.network.sensitivity(target, state, limit=limit, **evidence)
    return {"target": target, "entries": entries}


def sample(model: Model, rows: int, seed: int, **given: Any) -> Answer:
    states = model.network.states
    if rows * len(states) > _MAX_SAMPLED_CELLS:
        most = _MAX_SAMPLED_CELLS // len(states)
        raise TooLarge(f"Ask this network for at most {most:,} rows at a time.", fields=["rows"])
    codes = model.network.sample_codes(rows, seed, _network_evidence(model, **given)["do"])
    shown = [(at, name) for at, name in enumerate(states) if name != model.subtype]
    records = [{name: states[name][row[at]] for at, name in shown} for row in codes.tolist()]
    return {"records": records}


def markov_blanket(model: Model, variable: str) -> Answer:
    return {"markov_blanket": model.network.markov_blanket(variable)}


def d_separated(model: Model, **variables: list[str]) -> Answer:
    return {"d_separated": model.network.d_separated(**variables)}


def adjustment_set(model: Model, **variables: Any) -> Answer:
    return {"adjustment_set": model.network.adjustment_set(**variables)}


QUESTIONS: Mapping[str, Callable[..., Answer]] = {
    question.__name__.replace("_", "-"): question
    for question in (
        query,
        joint,
        most_probable,
        probability,
        conflict,
        value_of_information,
        sensitivity,
        sample,
        markov_blanket,
        d_separated,
        adjustment_set,
    )
}


def _network_evidence(
    model: Model,
    evidence: Mapping[str, Any] | None = None,
    likelihoods: Mapping[str, Mapping[str, float]] | None = None,
    do: Mapping[str, Any] | None = None,
    prevalence: Prevalence | None = None,
) -> dict[str, Any]:
    """Raw values as the network's states and likelihoods. A latent variable passes unchanged."""
    unused = model.codebook.unused.keys() - model.network.states.keys()
    given: dict[str, Any] = {
        "evidence": {
            name: _states(model, name, raw)
            for name, raw in (evidence or {}).items()
            if name not in unused
        },
        "likelihoods": {
            name: _weights(model, name, weights) for name, weights in (likelihoods or {}).items()
        },
        "do": {name: _one_state(model, name, raw) for name, raw in (do or {}).items()},
    }
    for name, factors in _knot_likelihoods(model, evidence or {}).items():
        del given["evidence"][name]
        finding = model.codebook.findings[model.codebook.position[name]]
        given["likelihoods"][name] = _multiply(given["likelihoods"].get(name), factors, finding)
    if prevalence is not None:
        target = model.codebook.target.name
        weights = _prevalence_likelihood(model, prevalence, given["likelihoods"].get(target))
        if given["do"].get(target) is None:  # `do` on the class overrides its prior
            given["likelihoods"][target] = weights
    return given


def _base_rate(model: Model, prevalence: Prevalence | None) -> dict[str, float]:
    shares = model.base_rate if prevalence is None else read_prevalence(model, prevalence)
    return dict(zip(model.codebook.target.states, shares.tolist(), strict=True))


def _prevalence_likelihood(
    model: Model, prevalence: Prevalence, weights: Mapping[str, float] | None
) -> dict[str, float]:
    """A likelihood on the target of prevalence / base rate, times the caller's own `weights`."""
    target = model.codebook.target
    pairs = zip(read_prevalence(model, prevalence).tolist(), model.base_rate.tolist(), strict=True)
    ratios = [share and share / base for share, base in pairs]
    return _multiply(weights, ratios, target)


def _multiply(
    weights: Mapping[str, float] | None, factors: Sequence[float], variable: Variable
) -> dict[str, float]:
    """A factor for each state, times the caller's own `weights` if there are any."""
    if weights is None:
        return dict(zip(variable.states, factors, strict=True))
    return {state: w * factors[variable.allowed(state)[0]] for state, w in weights.items()}


def _knot_likelihoods(model: Model, evidence: Mapping[str, Any]) -> dict[str, list[float]]:
    """Soft evidence for findings with knots, as in `predict`. A list is a disjunction."""
    found = {}
    for name, raw in evidence.items():
        finding = _variable(model, name)
        if isinstance(finding, Measurement) and finding.knots and raw != []:
            extents = [finding.parse(each) for each in (raw if isinstance(raw, list) else [raw])]
            if (weights := model.soft_evidence_for(name, np.array(extents))).min() < 1:
                found[name] = weights.tolist()
    return found


def _unobserved(model: Model, evidence: Mapping[str, Any] | None = None, **given: Any) -> list[str]:
    """The variables that are neither intervened on nor observed in a single state."""
    known = {name for name, raw in (given.get("do") or {}).items() if _one_state(model, name, raw)}
    known |= {n for n, raw in (evidence or {}).items() if isinstance(_states(model, n, raw), str)}
    return [name for name in model.network.states if name not in known]


def _states(model: Model, name: str, raw: Any) -> Any:
    """The state that a value means, or those that a bound or a list allows, or None."""
    if (variable := _variable(model, name)) is None or raw == []:
        return raw
    values = raw if isinstance(raw, list) else [raw]
    allowed = sorted({index for value in values for index in variable.allowed(value)})
    if len(allowed) == len(variable.states):
        return None
    states = [variable.states[index] for index in allowed]
    return states[0] if len(states) == 1 else states


def _one_state(model: Model, name: str, raw: Any) -> Any:
    if isinstance(state := _states(model, name, raw), list):
        raise InvalidInput(f"Give {name!r} one state here, not several.", fields=[name])
    return state


def _weights(model: Model, name: str, weights: Mapping[str, float]) -> Mapping[str, float]:
    if not isinstance(variable := _variable(model, name), Category):
        return weights
    by_state = {variable.codes.get(state, state): weight for state, weight in weights.items()}
    return by_state if len(by_state) == len(weights) else weights


def _variable(model: Model, name: str) -> Variable | None:
    codebook = model.codebook
    if name in codebook.position:
        return codebook.findings[codebook.position[name]]
    return codebook.target if name == codebook.target.name else None
