"""Node positions for written files, so that an editor opens them as a readable diagram."""

from collections.abc import Mapping
from graphlib import TopologicalSorter
from math import ceil, sqrt

from priora.serialization.identifiers import EscapedVariable

NODE_WIDTH, NODE_HEIGHT = 120, 48  # pixels
_COLUMN, _ROW, _MARGIN = 150, 110, 30  # pixels


def positions(nodes: Mapping[str, EscapedVariable]) -> dict[str, tuple[int, int]]:
    """Each node's top left corner, with y growing downwards, in topological order.

    Each topological generation is a centred row, sorted by the mean x of each node's parents (the
    barycentre heuristic) and wrapped if it is very wide.
    """
    generations = TopologicalSorter({name: node.parents for name, node in nodes.items()})
    generations.prepare()
    columns = max(8, ceil(1.5 * sqrt(len(nodes))))  # keeps a large diagram roughly square
    x: dict[str, float] = {}
    rows = []

    def barycentre(name: str) -> float:
        parents = nodes[name].parents
        return sum(map(x.__getitem__, parents)) / (len(parents) or 1)

    while generations.is_active():
        ready = generations.get_ready()
        generations.done(*ready)
        ordered = sorted(ready, key=barycentre)
        depth = ceil(len(ordered) / columns)
        for row in (ordered[start::depth] for start in range(depth)):
            x |= {name: column - (len(row) - 1) / 2 for column, name in enumerate(row)}
            rows.append(row)
    left = min(x.values(), default=0)
    return {
        name: (_MARGIN + round((x[name] - left) * _COLUMN), _MARGIN + level * _ROW)
        for level, row in enumerate(rows)
        for name in row
    }
