"""A version's graph, laid out for drawing, and its tables."""

import math
from itertools import islice, product
from typing import Any

import numpy as np

from priora.codebook import Measurement
from priora.diagnosis.risk_curves import knots_of, usual_range
from priora.errors import InvalidInput, suggestion
from priora.model import Model, SubtypeModel

_WIDTH, _TITLE, _BAR, _MAX_BARS, _CHART = 208, 36, 20, 8, 68
"""Pixel sizes of a node, as in the console's `network.css`: a title, and a bar for each state.
Knots or subtypes get one chart instead of bars."""


def table(
    model: Model, variable: str, limit: int, after: int, subtype: str | None = None
) -> dict[str, Any]:
    """A page of the rows of a variable's conditional probability table."""
    network = model.network
    if variable not in network.states:
        hint = suggestion(variable, network.states)
        raise InvalidInput(f"The network has no variable {variable!r}.{hint}", fields=["variable"])
    cpt, parents = network.tables[variable], network.parents[variable]
    states = [network.states[parent] for parent in parents]
    if subtype is not None:
        if model.subtype not in parents or subtype not in states[-1]:  # it is the last parent
            message = f"The table of {variable!r} has no subtype {subtype!r}."
            raise InvalidInput(message, fields=["subtype"])
        cpt, states[-1] = cpt[..., states[-1].index(subtype), :], (subtype,)
    rows, end = cpt.reshape(-1, cpt.shape[-1]), after + limit
    page = zip(islice(product(*states), after, end), rows[after:end].tolist(), strict=True)
    items = [{"given": given, "probabilities": row} for given, row in page]
    return {"items": items, "next": end if end < len(rows) else None}


def graph(model: Model, strengths: list[tuple[str, str, float | None]]) -> dict[str, Any]:
    """`strengths` lists (parent, child, bootstrap strength) for the arcs that have one."""
    from priora import drawing  # it imports networkx and SciPy, which predictions do not need

    strength_of = {(parent, child): strength for parent, child, strength in strengths}
    network, target, subtype = model.network, model.codebook.target.name, model.subtype
    nodes = {name: _node(model, name) for name in network.states}
    sizes = {name: (_WIDTH, _height(node, name == subtype)) for name, node in nodes.items()}
    if subtype is None:
        side = math.sqrt(sum(width * height for width, height in sizes.values()))
        layout = drawing.lay_out(network.arcs, sizes, tallest=max(side, 500))
    else:
        layout = drawing.lay_out_in_plates(network.arcs, sizes, target, subtype)
    paths = {arc: _paths(arrow) for arc, arrow in layout.arrows.items()}
    arcs = {
        (parent, child): {
            "parent": parent,
            "child": child,
            "strength": strength_of.get((parent, child)),
            "influence": _influence(model, parent, child),
            **paths.get((parent, child), {}),
        }
        for parent, child in network.arcs
        if parent != subtype
    }
    pairs = model.interactions if isinstance(model, SubtypeModel) else None
    return {
        "target": target,
        "subtype": subtype,
        "variables": [nodes[name] | {"box": box} for name, box in layout.boxes.items()],
        "arcs": list(arcs.values()),
        "interactions": pairs and [arcs[pair] for pair in pairs],
        "plates": [
            vars(plate) | {"caption": plate.caption, "arrows": list(map(_paths, plate.arrows))}
            for plate in layout.plates
        ],
        "width": layout.width,
        "height": layout.height,
    }


def _paths(arrow: Any) -> dict[str, str]:
    return {"line": arrow.line, "head": arrow.head}


def _node(model: Model, name: str) -> dict[str, Any]:
    network, codebook = model.network, model.codebook
    finding = codebook.findings[codebook.position[name]] if name in codebook.position else None
    axis = finding and usual_range(model, finding)
    return {
        "name": name,
        "states": network.states[name],
        "parents": network.parents[name],
        "measurement": isinstance(finding, Measurement),
        "unit": finding and finding.unit,
        "knots": knots_of(finding) if finding and axis else (),
        "axis": axis,
        "latent": finding is None and name != codebook.target.name,
    }


def _height(node: dict[str, Any], is_subtype: bool) -> int:
    charted = len(node["states" if is_subtype else "knots"])
    return _TITLE + _CHART * bool(charted) + _BAR * min(len(node["states"]) - charted, _MAX_BARS)


def _influence(model: Model, parent: str, child: str) -> float:
    """The greatest total variation distance between the child's distributions under two states of
    the parent, averaged over the states of the other parents.

    The class acts through the subtype too, so for its arcs the other parents are marginalised.
    """
    network, position = model.network, model.codebook.position
    if parent not in position and model.subtype in network.parents[child]:
        by_state = model.likelihoods[model.states.of(position[child])].T
    else:
        by_state = np.moveaxis(network.tables[child], network.parents[child].index(parent), 0)
    distances = [np.abs(by_state - rows).sum(axis=-1).max(axis=0) / 2 for rows in by_state]
    return float(np.max(distances, axis=0).mean())
