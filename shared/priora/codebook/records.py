"""The Marshmallow schema that checks a record and parses its values, made from a codebook."""

import math
from collections.abc import Mapping
from itertools import islice
from typing import Any, Self

from marshmallow import Schema, ValidationError, fields, missing

from priora.codebook.book import Codebook
from priora.codebook.variables import Category, Variable
from priora.errors import InvalidInput, suggestion

type Record = Mapping[str, object]
type ParsedRecord = Mapping[str, tuple[float, float, object] | None]
"""The least and the greatest value that a finding's raw value allows, and the raw value itself.

The key is the finding's position in the codebook, as text. An unknown finding is absent or None.
"""

_ERRORS_SHOWN = 10
_INTEGER_LIMIT = 2**63
"""A stored record is JSON whose integers must fit in 64 bits."""


class UnusedField(fields.Field[Any]):
    """A column that the model does not use. It is accepted, and has no effect."""

    def _deserialize(self, value: Any, attr: str | None, data: Any, **_: Any) -> Any:
        _require_scalar(attr, value)
        return missing


class FindingField(fields.Field[Any]):
    def __init__(self, variable: Variable) -> None:
        super().__init__(data_key=variable.name, allow_none=True)
        self.variable = variable

    def _deserialize(self, value: Any, attr: str | None, data: Any, **_: Any) -> Any:
        try:
            low, high = self.variable.parse(value)
        except InvalidInput as error:
            raise ValidationError(str(error)) from error
        if type(value) is int:
            _require_scalar(attr, value)
        return None if math.isnan(low) else (low, high, value)


class RecordSchema(Schema):
    codebook: Codebook

    @classmethod
    def of(cls, codebook: Codebook) -> Self:
        unused = dict.fromkeys([codebook.target.name, *codebook.unused])
        columns = [
            *map(FindingField, codebook.findings),
            *(UnusedField(data_key=name, allow_none=True) for name in unused),
        ]
        # Fields are named by position, since Marshmallow takes a dot in a name for nesting.
        schema = cls.from_dict({str(at): field for at, field in enumerate(columns)})(partial=True)
        assert isinstance(schema, cls)
        schema.codebook = codebook
        return schema

    def parse(self, record: object) -> ParsedRecord | InvalidInput:
        """The record's values, or the error that names what is wrong with it."""
        if not isinstance(record, Mapping):
            return InvalidInput("A record is an object of fields and values.", fields=["record"])
        if len(record) > (enough := len(self.fields) + _ERRORS_SHOWN):
            record = dict(islice(record.items(), enough))  # these hold every error to be shown
        try:
            parsed: ParsedRecord = self.load(record)
        except ValidationError as error:
            return self._invalid(record, error.messages_dict)
        return parsed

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

    def _invalid(self, record: Record, errors: Mapping[str, list[str]]) -> InvalidInput:
        known, messages = {field.data_key for field in self.fields.values()}, {}
        for name in islice(filter(errors.__contains__, record), _ERRORS_SHOWN):
            if name in known:
                messages[name] = " ".join(errors[name])
            else:
                hint = suggestion(name, self.codebook.position)
                messages[name] = f"The model has no field {str(name)[:100]!r}.{hint}"
        return InvalidInput(" ".join(messages.values()), fields=messages)


def _require_scalar(name: str | None, value: object) -> None:
    if isinstance(value, list | dict) or (type(value) is int and abs(value) >= _INTEGER_LIMIT):
        raise ValidationError(f"{name!r} takes one text, number or null.")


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
