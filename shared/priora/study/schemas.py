"""Marshmallow base schemas, fields and errors, shared by studies and the gateway's requests."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from marshmallow import Schema, ValidationError, fields, post_load, pre_load, validate

from priora.errors import InvalidInput, suggestion
from priora.text.spelling import text


class StrictSchema(Schema):
    """A schema that refuses unknown keys, and suggests the closest known one."""

    @pre_load
    def refuse_unknown_keys(self, data: Any, **_: Any) -> Any:
        if isinstance(data, Mapping):
            known = [field.data_key or name for name, field in self.load_fields.items()]
            if unknown := [key for key in data if key not in known]:
                allowed = f" Allowed: {', '.join(known)}."
                raise ValidationError(
                    {
                        str(key): [f"Unknown key.{suggestion(key, known) or allowed}"]
                        for key in unknown[:20]  # bounds the reply
                    }
                )
        return data


class DataclassSchema(StrictSchema):
    """A schema that loads into the frozen dataclass `builds`, which holds the defaults."""

    builds: ClassVar[Callable[..., Any]]

    @post_load
    def build(self, data: dict[str, Any], **_: Any) -> Any:
        frozen = {key: tuple(v) if isinstance(v, list) else v for key, v in data.items()}
        try:
            return type(self).builds(**frozen)
        except InvalidInput as error:
            raise ValidationError(str(error), next(iter(error.fields), "_schema")) from error


class NameField(fields.Field[str]):
    """The name of a column or a state, which YAML and JSON may hand over as a number."""

    def _deserialize(self, value: Any, attr: str | None, data: Any, **_: Any) -> str:
        if not isinstance(value, str | int | float):
            raise ValidationError("Must be a name or a number.")
        return text(value)


def about(description: str) -> dict[str, str]:
    """A field's `metadata`, from which the API's reference is made."""
    return {"description": description}


def integer_field(low: int, high: int, description: str) -> fields.Integer:
    return fields.Integer(
        strict=True,
        validate=validate.Range(low, high),
        error_messages={"invalid": "Must be a whole number, without quotes."},
        metadata=about(description),
    )


def positive_field(description: str, high: float | None = None) -> fields.Float:
    above_zero = validate.Range(0, high, min_inclusive=False)
    return fields.Float(validate=above_zero, metadata=about(description))


def list_field(item: fields.Field[Any], description: str, **length: Any) -> fields.List[Any]:
    """`length` holds the arguments of `validate.Length`."""
    checks = [validate.Length(**length)] if length else []
    return fields.List(item, validate=checks, metadata=about(description))


def load(schema: Schema, document: Any) -> Any:
    """`schema.load`, raising `InvalidInput` with the dotted path of each invalid key."""
    try:
        return schema.load(document)
    except ValidationError as error:
        raise refusal(error.messages) from error


def refusal(messages: Any) -> InvalidInput:
    errors = _flatten(messages)
    sentences = (f"{path}: {message}" if path else message for path, message in errors.items())
    return InvalidInput(" ".join(sentences), fields=filter(None, errors))


def _flatten(messages: Any, path: str = "") -> dict[str, str]:
    """Marshmallow's nested messages as one message for each dotted path."""
    if not isinstance(messages, Mapping):
        return {path: messages if isinstance(messages, str) else " ".join(map(str, messages))}
    flat: dict[str, str] = {}
    for key, inner in messages.items():
        # A Dict field nests each entry's messages under these, whatever the entry is called.
        is_entry = isinstance(inner, Mapping) and inner.keys() <= {"key", "value"}
        wrapper = key == "_schema" or (key in ("key", "value") and path and not is_entry)
        flat |= _flatten(inner, path if wrapper else f"{path}.{key}".removeprefix("."))
    return flat
