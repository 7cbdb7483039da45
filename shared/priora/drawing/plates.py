"""Lays out a network in which a class and a subtype are parents of most findings.

Findings that share those parents lie on one plate, and an arrow to a plate stands for an arc to
each of them. Only the arcs between findings are left to be drawn one by one.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

import networkx as nx

from priora.drawing.layered import (
    ARROWHEAD,
    MARGIN,
    Arc,
    Arrow,
    Box,
    GraphLayout,
    Plate,
    Sizes,
    lay_out,
)

_CAPTION, _GAP = 22, 44  # pixels
_MIN_PLATE_WIDTH = 370  # pixels; the longest caption fits
_ASPECT_RATIO = 1.7  # about that of a screen


def lay_out_in_plates(
    arcs: Iterable[Arc], sizes: Sizes, target: str, subtype: str, widest: float | None = None
) -> GraphLayout:
    """The subtype over the class on the left, and the plates on the right, `widest` at most.

    Findings that an arc joins must agree in whether the class and the subtype are their parents.
    """
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(sizes)
    graph.add_edges_from(arcs)
    members = defaultdict[tuple[str, ...], list[str]](list)
    for name in sizes:
        if name not in (target, subtype):
            members[tuple(p for p in (target, subtype) if graph.has_edge(p, name))].append(name)

    width = max(sizes[target][0], sizes[subtype][0])
    upper = Box(MARGIN, MARGIN + _CAPTION, width, sizes[subtype][1])
    lower = Box(MARGIN, upper.bottom + _GAP, width, sizes[target][1])
    boxes, arrows = {target: lower, subtype: upper}, {(target, subtype): _upward(lower, upper)}
    if widest is None:
        area = sum((w + MARGIN) * (h + MARGIN) for w, h in sizes.values())
        widest = math.sqrt(_ASPECT_RATIO * area)

    plates, left, top = [], lower.right + _GAP, float(MARGIN)
    for parents in sorted(members, key=len, reverse=True):
        names = members[parents]
        inner = _shelf_pack(_components(graph, names, sizes), widest).moved(left, top + _CAPTION)
        bottom = max(top + _CAPTION + inner.height, lower.bottom + MARGIN)
        box = Box(left, top, max(inner.width, _MIN_PLATE_WIDTH), bottom - top)
        pointing = tuple(_towards(boxes[parent], box) for parent in parents)
        plates.append(Plate(parents, tuple(names), box, pointing))
        boxes |= inner.boxes
        arrows |= inner.arrows
        top = bottom + MARGIN
    right = max(plate.box.right for plate in plates)
    return GraphLayout(round(right + MARGIN), round(top), boxes, arrows, plates)


def _components(graph: nx.DiGraph[str], names: Sequence[str], sizes: Sizes) -> list[GraphLayout]:
    """Each connected component of the findings, laid out alone. The largest come first."""
    among, components = nx.DiGraph(graph.subgraph(names)), []
    joined = {name: part for part in nx.weakly_connected_components(among) for name in part}
    for part in dict.fromkeys(tuple(sorted(joined[name])) for name in names):
        if len(part) > 1:
            components.append(lay_out(sorted(among.edges(part)), {n: sizes[n] for n in part}))
        else:  # the same as `lay_out` gives, without its sweeps
            box = Box(MARGIN, MARGIN, *sizes[part[0]])
            width, height = round(box.right + MARGIN), round(box.bottom + MARGIN)
            components.append(GraphLayout(width, height, {part[0]: box}, {}))
    return sorted(components, key=lambda component: (-len(component.boxes), -component.height))


def _shelf_pack(components: Sequence[GraphLayout], widest: float) -> GraphLayout:
    """Pack into rows. Neighbours share a margin, and isolated findings start a new row."""
    boxes: dict[str, Box] = {}
    arrows: dict[Arc, Arrow] = {}
    left = top = width = height = 0
    for before, component in zip([components[0], *components], components, strict=False):
        if left and (left + component.width > widest or (before.arrows and not component.arrows)):
            left, top = 0, height - MARGIN
        placed = component.moved(left, top)
        boxes |= placed.boxes
        arrows |= placed.arrows
        width, height = max(width, left + component.width), max(height, top + component.height)
        left += component.width - MARGIN
    return GraphLayout(width, height, boxes, arrows)


def _upward(lower: Box, upper: Box) -> Arrow:
    start = lower.left + lower.width / 2, lower.top
    course = f"v{upper.bottom + ARROWHEAD - lower.top:.1f}"
    return Arrow(start, course, (start[0], upper.bottom), upward=True)


def _towards(parent: Box, plate: Box) -> Arrow:
    """Horizontal if the plate is beside the parent, and otherwise down to its caption."""
    middle = parent.top + parent.height / 2
    spans = [(parent.left, parent.right), (plate.left, plate.right)]
    return Arrow.through([middle, max(middle, plate.top + _CAPTION)], spans)
