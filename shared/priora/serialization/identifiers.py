"""Escaping of the names that a format does not allow.

Such a name is written as a readable identifier, `36 to <52` as `x36_to_lt_52`, and a property of
its variable records the original. Other programs ignore the property. It pairs each identifier
with its name, so that states which are later reordered or renamed never get each other's names.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from urllib.parse import quote, unquote

from priora.network_definition import NetworkDefinition

NAME_PROPERTY = "priora_name"
STATES_PROPERTY = "priora_states"
PROPERTIES = (NAME_PROPERTY, STATES_PROPERTY)

_SIGNS = {"<=": "le", ">=": "ge", "≤": "le", "≥": "ge", "<": "lt", ">": "gt", "+": "plus"}
_SIGNS |= {"-": "minus", "%": "percent"}
_SIGN = re.compile(r"[<>]=?|[≤≥+%]|(?<!\w)-|-$")

type NameRule = Callable[[str], object]
"""Truthy for a name that the format allows unescaped."""


@dataclass(frozen=True)
class EscapedVariable:
    """A variable as written to a file. Only `name` is the original."""

    name: str
    identifier: str
    states: Sequence[str]
    parents: Sequence[str]
    properties: Mapping[str, str]


def escape_names(
    network: NetworkDefinition, variable_rule: NameRule, state_rule: NameRule
) -> dict[str, EscapedVariable]:
    """The network's variables by identifier, in its order, with names that obey the rules."""
    names = list(network.states)
    identifiers = dict(zip(names, _identifiers(names, variable_rule), strict=True))
    nodes = {}
    for name, identifier in identifiers.items():
        states = _identifiers(network.states[name], state_rule)
        properties = {}
        if identifier != name:
            properties[NAME_PROPERTY] = _encode_names([identifier], [name])
        if states != network.states[name]:
            properties[STATES_PROPERTY] = _encode_names(states, network.states[name])
        parents = [identifiers[parent] for parent in network.parents[name]]
        nodes[identifier] = EscapedVariable(name, identifier, states, parents, properties)
    return nodes


def restore_names(
    identifier: str, states: Sequence[str], properties: Mapping[str, str]
) -> tuple[str, list[str]]:
    """The names of a variable and its states before `escape_names`."""
    names, labels = (_decode_names(properties.get(key, "")) for key in PROPERTIES)
    return names.get(identifier, identifier), [labels.get(state, state) for state in states]


def _identifiers(names: Sequence[str], rule: NameRule) -> tuple[str, ...]:
    if all(map(rule, names)):
        return tuple(names)
    # Some programs ignore case, so a new identifier differs from the others by more than that.
    taken = {name.lower() for name in names if rule(name)}
    numbers = count(2)

    def candidates(name: str) -> Iterator[str]:
        yield (stem := _stem(name))
        yield from (f"{stem}_{number}" for number in numbers)

    def fresh(name: str) -> str:
        identifier = next(c for c in candidates(name) if rule(c) and c.lower() not in taken)
        taken.add(identifier.lower())
        return identifier

    return tuple(name if rule(name) else fresh(name) for name in names)


def _stem(name: str) -> str:
    """A letter, then letters, digits and underscores: what every format accepts."""
    worded = _SIGN.sub(lambda sign: f" {_SIGNS[sign[0]]} ", name)
    unaccented = unicodedata.normalize("NFKD", worded).encode("ascii", "ignore").decode()
    stem = "_".join(re.findall("[A-Za-z0-9]+", unaccented))
    return stem if stem[:1].isalpha() else f"x{stem}"


def _encode_names(identifiers: Sequence[str], names: Sequence[str]) -> str:
    pairs = zip(identifiers, names, strict=True)
    return " ".join(f"{key}:{quote(name, safe='')}" for key, name in pairs if key != name)


def _decode_names(record: str) -> dict[str, str]:
    return {key: unquote(name) for key, name in re.findall(r"\b(\w+):(\S*)", record)}
