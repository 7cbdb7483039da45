"""A model's variables, together."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Self

from priora.codebook.variables import Category, Measurement, Variable


@dataclass(frozen=True)
class Codebook:
    """The diagnosis, the findings that bear on it, and why each other column goes `unused`.

    Arrays of values have one column for each finding, in this order.
    """

    target: Category
    findings: tuple[Variable, ...]
    unused: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def position(self) -> Mapping[str, int]:
        return {finding.name: column for column, finding in enumerate(self.findings)}

    def to_json(self) -> dict[str, Any]:
        return {
            "target": _to_json(self.target),
            "findings": [_to_json(finding) for finding in self.findings],
            "unused": dict(self.unused),
        }

    @classmethod
    def from_json(cls, document: Mapping[str, Any]) -> Self:
        findings = tuple(map(_from_json, document["findings"]))
        return cls(_from_json(document["target"]), findings, document["unused"])


_KINDS = {"category": Category, "measurement": Measurement}


def _to_json(variable: Variable) -> dict[str, Any]:
    return {"kind": type(variable).__name__.lower(), **asdict(variable)}


def _from_json(document: Mapping[str, Any]) -> Any:
    fields = {k: tuple(v) if isinstance(v, list) else v for k, v in document.items() if k != "kind"}
    return _KINDS[document["kind"]](**fields)
