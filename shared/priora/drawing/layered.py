"""Layered graph layout, in columns from parents on the left to children on the right.

It follows Sugiyama, Tagawa and Toda, "Methods for visual understanding of hierarchical system
structures", 1981. Columns suit diagnostic networks, whose many findings stack into a list.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, pairwise
from statistics import fmean
from typing import Self

import networkx as nx
import numpy as np
from scipy.optimize import isotonic_regression

type Arc = tuple[str, str]
type Slot = str | tuple[Arc, int]  # a variable, or the dummy node of an arc that crosses a column
type Sizes = Mapping[str, tuple[float, float]]
type Point = tuple[float, float]

MARGIN, ARROWHEAD, _DUMMY_HEIGHT, _GAP = 12, 8, 9, 52  # pixels
_SWEEPS = 12  # trades time for fewer crossings


@dataclass(frozen=True)
class Box:
    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    def moved(self, x: float, y: float) -> Self:
        return replace(self, left=self.left + x, top=self.top + y)


@dataclass(frozen=True)
class Arrow:
    """`course` is relative SVG path data, from `start`. `line` and `head` are whole paths."""

    start: Point
    course: str
    tip: Point
    upward: bool = False

    @classmethod
    def through(cls, heights: Sequence[float], spans: Sequence[tuple[float, float]]) -> Self:
        """Horizontal within each column, with a cubic Bézier curve between columns."""
        course, x = "", spans[0][1]
        for column, (start, end) in enumerate(pairwise(heights), 1):
            last = column == len(heights) - 1
            left, right = spans[column - 1][1], spans[column][0] - ARROWHEAD * last
            half, fall = (right - left) / 2, end - start
            course += (
                f"h{left - x:.1f}c{half:.1f} 0 {half:.1f} {fall:.1f} {2 * half:.1f} {fall:.1f}"
            )
            x = right
        return cls((spans[0][1], heights[0]), course, (x + ARROWHEAD, heights[-1]))

    @property
    def line(self) -> str:
        return f"M{self.start[0]:.1f} {self.start[1]:.1f}{self.course}"

    @property
    def head(self) -> str:
        barbs = f"l-4 {ARROWHEAD}h8z" if self.upward else f"l-{ARROWHEAD} -4v8z"
        return f"M{self.tip[0]:.1f} {self.tip[1]:.1f}{barbs}"

    def moved(self, x: float, y: float) -> Self:
        start, tip = ((across + x, down + y) for across, down in (self.start, self.tip))
        return replace(self, start=start, tip=tip)


@dataclass(frozen=True)
class Plate:
    """A frame around `variables`. It has an arrow from each of the `parents` that they share."""

    parents: tuple[str, ...]
    variables: tuple[str, ...]
    box: Box
    arrows: tuple[Arrow, ...]

    @property
    def caption(self) -> str:
        if not self.parents:
            return "The model does not use these"
        return f"Each depends on the diagnosis{' and the subtype' * (len(self.parents) > 1)}"


@dataclass(frozen=True)
class GraphLayout:
    width: int
    height: int
    boxes: Mapping[str, Box]
    arrows: Mapping[Arc, Arrow]
    plates: Sequence[Plate] = ()

    def moved(self, x: float, y: float) -> Self:
        boxes = {name: box.moved(x, y) for name, box in self.boxes.items()}
        arrows = {arc: arrow.moved(x, y) for arc, arrow in self.arrows.items()}
        return replace(self, boxes=boxes, arrows=arrows)


def lay_out(arcs: Iterable[Arc], sizes: Sizes, tallest: float = math.inf) -> GraphLayout:
    """Places variables of these widths and heights.

    Childless variables spread into the next columns, to keep theirs about as tall as `tallest`.
    """
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(sizes)
    graph.add_edges_from(arcs)
    extents = defaultdict[Slot, float](lambda: _DUMMY_HEIGHT)
    extents.update((name, height + MARGIN) for name, (_, height) in sizes.items())
    depths = _spread_leaves(graph, extents, tallest)
    routes: dict[Arc, list[Slot]] = {
        (a, b): [a, *(((a, b), d) for d in range(depths[a] + 1, depths[b])), b]
        for a, b in graph.edges
    }
    columns: list[list[Slot]] = [[] for _ in set(depths.values())]
    for name in graph:
        columns[depths[name]].append(name)
        for parent in graph.predecessors(name):
            for depth, dummy in enumerate(routes[parent, name][1:-1], depths[parent] + 1):
                columns[depth].append(dummy)
    y = _vertical_positions(columns, routes.values(), extents)

    widths = [max(sizes[s][0] for s in column if isinstance(s, str)) for column in columns]
    gap = _GAP + max(y.values(), default=0) / 16  # a tall drawing has steep arcs
    lefts = list(accumulate((width + gap for width in widths), initial=float(MARGIN)))
    spans = [(left, left + width) for left, width in zip(lefts, widths, strict=False)]
    boxes = {
        name: Box(lefts[depths[name]], y[name] - height / 2, widths[depths[name]], height)
        for name, (_, height) in sizes.items()
    }
    arrows = {
        arc: Arrow.through([y[slot] for slot in route], spans[depths[arc[0]] :])
        for arc, route in routes.items()
    }
    bottom = max((middle + extents[slot] / 2 for slot, middle in y.items()), default=0)
    width, height = max(lefts[-1] - gap, 0) + MARGIN, bottom + MARGIN / 2
    return GraphLayout(round(width), round(height), boxes, arrows)


def _assign_layers(graph: nx.DiGraph[str]) -> dict[str, int]:
    """Each variable's column: after its parents, and later still if that shortens the arcs."""
    generations = enumerate(nx.topological_generations(graph))
    depths = {name: depth for depth, names in generations for name in names}
    for name in reversed(depths):
        if graph.out_degree[name] > graph.in_degree[name]:
            depths[name] = min(depths[child] for child in graph[name]) - 1
    return depths


def _spread_leaves(
    graph: nx.DiGraph[str], extents: Mapping[Slot, float], tallest: float
) -> dict[str, int]:
    """The layers, with a tall layer's leaves alternating over the next, so arcs interleave."""
    depths = _assign_layers(graph)
    wanted, filled = defaultdict[int, float](float), defaultdict[int, float](float)
    for name, depth in depths.items():
        wanted[depth] += extents[name]
    for name in sorted(graph, key=lambda name: not graph[name]):
        depth = depths[name]
        spread = 1 if graph[name] else max(round(wanted[depth] / tallest), 1)
        depths[name] = min(range(depth, depth + spread), key=filled.__getitem__)
        filled[depths[name]] += extents[name]
    return depths


def _vertical_positions(
    columns: list[list[Slot]], routes: Iterable[list[Slot]], extents: Mapping[Slot, float]
) -> dict[Slot, float]:
    """Each slot's y. Alternating sweeps sort every column by its neighbours' mean y (the
    barycentre heuristic), and the order with the fewest crossings is then straightened."""
    before: dict[Slot, list[Slot]] = defaultdict(list)
    after: dict[Slot, list[Slot]] = defaultdict(list)
    for left, right in chain.from_iterable(map(pairwise, routes)):
        before[right].append(left)
        after[left].append(right)
    y: dict[Slot, float] = {}
    for column in columns:
        y |= _stack(dict.fromkeys(column, 0.0), extents)

    def crossings(y: dict[Slot, float]) -> int:
        ends = (
            np.reshape([(y[s], y[right]) for s in column for right in after[s]], (-1, 2)).T
            for column in columns
        )
        return sum(int(((a[:, None] < a) & (b[:, None] > b)).sum()) for a, b in ends)

    trials = []
    for sweep in range(_SWEEPS):
        order, side = (columns[::-1], after) if sweep % 2 else (columns, before)
        for column in order:
            wanted = {slot: fmean(y[other] for other in side[slot] or [slot]) for slot in column}
            column.sort(key=wanted.__getitem__)
            y |= _stack({slot: wanted[slot] for slot in column}, extents)
        trials.append(dict(y))
    y = min(trials, key=crossings)
    for _ in range(_SWEEPS):
        for column in columns:
            column.sort(key=y.__getitem__)
            wanted = {s: fmean(y[o] for o in before[s] + after[s] or [s]) for s in column}
            y |= _stack(wanted, extents)
    top = min((y[slot] - extents[slot] / 2 for slot in y), default=0) - MARGIN / 2
    return {slot: height - top for slot, height in y.items()}


def _stack(wanted: Mapping[Slot, float], extents: Mapping[Slot, float]) -> dict[Slot, float]:
    """The least-squares nearest positions that keep the slots in order and apart."""
    extent = np.array([extents[slot] for slot in wanted])
    packed = extent.cumsum() - extent / 2
    heights = isotonic_regression(np.array(list(wanted.values())) - packed).x + packed
    return dict(zip(wanted, heights.tolist(), strict=True))
