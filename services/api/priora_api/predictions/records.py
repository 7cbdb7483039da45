"""The Marshmallow schema of a version's records, made from its codebook."""

from collections.abc import Callable
from threading import Lock
from typing import Any

from cachetools import LRUCache, cached
from marshmallow import Schema, ValidationError, fields

from priora.codebook import Category, Codebook, Variable
from priora.errors import InvalidInput, suggestion
from priora.registry.versions import Version, Versions

_FAULTS_SHOWN = 10


class Cell(fields.Field[Any]):
    """One value of a table's row. The column is accepted, and has no effect."""

    def _deserialize(self, value: Any, attr: str | None, data: Any, **_: Any) -> Any:
        if isinstance(value, list | dict) or (type(value) is int and abs(value) >= 2**63):
            raise ValidationError(f"{self.data_key!r} takes one text, number or null.")
        return value


class Finding(Cell):
    """A value that its variable can read."""

    def __init__(self, variable: Variable) -> None:
        super().__init__(data_key=variable.name, allow_none=True)
        self.variable = variable

    def _deserialize(self, value: Any, attr: str | None, data: Any, **_: Any) -> Any:
        try:
            self.variable.read(value)
        except InvalidInput as error:
            raise ValidationError(str(error)) from error
        return super()._deserialize(value, attr, data)


class RecordSchema(Schema):
    codebook: Codebook
    _by_column: dict[Any, fields.Field[Any]]
    _plainly_valid: frozenset[tuple[str, str | None]]

    @classmethod
    def of(cls, codebook: Codebook) -> RecordSchema:
        unused = (codebook.target.name, *codebook.unused)
        columns = [
            *map(Finding, codebook.findings),
            *(Cell(data_key=name, allow_none=True) for name in dict.fromkeys(unused)),
        ]
        # A column's name may be anything, and so cannot be the name of an attribute.
        declared: dict[str, Any] = {f"column_{at}": field for at, field in enumerate(columns)}
        schema = cls.from_dict(declared, name="Record")()
        assert isinstance(schema, RecordSchema)
        schema.codebook = codebook
        schema._by_column = {field.data_key: field for field in schema.fields.values()}
        schema._plainly_valid = frozenset(
            (finding.name, value)
            for finding in codebook.findings
            for value in (None, *(finding.states if isinstance(finding, Category) else ()))
        )
        return schema

    def fault(self, record: object) -> InvalidInput | None:
        """What `validate` would refuse in a record. It visits only the values that are in doubt."""
        if not isinstance(record, dict):
            return InvalidInput("A record is an object of fields and values.", fields=["record"])
        try:
            if self._plainly_valid.issuperset(record.items()):
                return None
            doubtful = dict(record.items() - self._plainly_valid)
        except TypeError:  # a list or an object for a value
            doubtful = dict(record)
        faults = {}
        for column in filter(doubtful.__contains__, record):
            if (field := self._by_column.get(column)) is None:
                hint = suggestion(column, self.codebook.position)
                faults[column] = f"The model has no field {column[:100]!r}.{hint}"
            else:
                try:
                    field.deserialize(doubtful[column])
                except ValidationError as error:
                    faults[column] = " ".join(error.messages)
            if len(faults) == _FAULTS_SHOWN:
                break
        return InvalidInput(" ".join(faults.values()), fields=faults) if faults else None

    def json_schema(self) -> dict[str, Any]:
        """The fields, units and allowed values, as JSON Schema."""
        book = self.codebook
        unused = {book.target.name: "It is the diagnosis.", **book.unused}
        return {
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "type": "object",
            "additionalProperties": False,
            "properties": {
                **{finding.name: _property(finding) for finding in book.findings},
                **{name: {"x-unused": reason} for name, reason in unused.items()},
            },
            "x-target": book.target.name,
            "x-classes": book.target.states,
        }


def record_schemas(versions: Versions) -> Callable[[Version], RecordSchema]:
    @cached(LRUCache(256), key=lambda version: version.origin, lock=Lock())
    def record_schema(version: Version) -> RecordSchema:
        return RecordSchema.of(versions.codebook(version))

    return record_schema


def _property(finding: Variable) -> dict[str, Any]:
    facts: dict[str, Any] = {"x-unit": finding.unit, "x-unknown-codes": finding.missing or None}
    if isinstance(finding, Category):
        spellings = dict.fromkeys([*finding.states, *finding.codes, *finding.missing, None])
        facts |= {"enum": list(spellings), "x-codes": dict(finding.codes) or None}
    else:
        low, high = finding.limits or (None, None)
        facts |= {"type": ["number", "string", "null"], "minimum": low, "maximum": high}
        facts |= {"x-knots": finding.knots} if finding.knots else {"x-cuts": finding.cuts}
        facts |= {"x-training-range": finding.seen}
    facts |= {"x-states": finding.states, "x-blank": finding.blank}
    return {key: value for key, value in facts.items() if value is not None}
