"""A hash of the source files that a function depends on, as the key of numba's cache."""

import ast
import hashlib
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

type Name = tuple[str, str]
"""A module, and a name at its top level."""

_ALL = "*"


def source_digest(function: Callable[..., Any]) -> str:
    """A hash of the function's own file, and of each file that defines something it reaches.

    Names are followed through calls, constants and imports, within `priora` and the function's
    own package. The source is read, because a constant does not know where it was defined, and a
    decorator runs before the functions below it exist.
    """
    packages = {"priora", function.__module__.partition(".")[0]}
    reached: set[Name] = set()
    stack = [(function.__module__, function.__qualname__.partition(".")[0])]
    while stack:
        module, _ = name = stack.pop()
        if name not in reached and module.partition(".")[0] in packages:
            reached.add(name)
            stack += _uses(*name)
    modules = sorted({module for module, _ in reached})
    digest = hashlib.sha256(b"".join(map(_source, modules))).hexdigest()
    return digest[:12]  # short, for a file name


@cache
def _source(module: str) -> bytes:
    path = getattr(sys.modules.get(module), "__file__", None)
    return Path(path).read_bytes() if path else b""


@cache
def _definitions(module: str) -> dict[str, list[ast.AST | Name]]:
    """For each top-level name, the statements that bind it, or what it is imported as."""
    found: dict[str, list[ast.AST | Name]] = defaultdict(list)
    for statement in ast.parse(_source(module)).body:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            found[statement.name].append(statement)
            continue
        for node in ast.walk(statement):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                found[node.id].append(statement)
            elif isinstance(node, ast.Import | ast.ImportFrom):
                for name, origin in _imports(module, node):
                    found[name].append(origin)
    return dict(found)


def _imports(module: str, node: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, Name]]:
    """A module that is imported whole counts with all its names."""
    for alias in node.names:
        name = alias.asname or alias.name.partition(".")[0]
        if isinstance(node, ast.Import):
            yield name, (alias.name, _ALL)
            continue
        written = "." * node.level + (node.module or "")
        parent = resolve_name(written, sys.modules[module].__package__)
        child = f"{parent}.{alias.name}"
        yield name, (parent, alias.name)
        if child in sys.modules:
            yield name, (child, _ALL)


@cache
def _uses(module: str, name: str) -> frozenset[Name]:
    definitions = _definitions(module)
    if name == _ALL:
        return frozenset((module, each) for each in definitions)
    used: set[Name] = set()
    for definition in definitions.get(name, ()):
        if isinstance(definition, tuple):
            used.add(definition)
        else:
            used.update((module, each) for each in _names(definition) if each in definitions)
    return frozenset(used)


def _names(node: ast.AST) -> Iterator[str]:
    """The names in a statement, but for those in annotations, which change no result."""
    stack: list[object] = [node]
    while stack:
        match stack.pop():
            case ast.Name(id=name):
                yield name
            case list(nodes):
                stack += nodes
            case ast.AST() as part:
                stack += [v for k, v in vars(part).items() if k not in ("annotation", "returns")]
