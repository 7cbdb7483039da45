"""Fields and schemas that several features use: times, pages and validators."""

from datetime import UTC, datetime
from functools import cache
from typing import Any

from marshmallow import Schema, fields, post_load, validate

from priora.registry.database import Paging
from priora.study.schemas import StrictSchema, about

version_number = validate.Range(1, 2**31 - 1)
one_line = validate.Regexp(r"^[^\x00-\x1f]{1,200}\Z", error="Use 1 to 200 characters, on one line.")


class Timestamp(fields.DateTime):
    """Seconds since the epoch inside, RFC 3339 outside."""

    def _serialize(self, value: Any, *_: Any, **__: Any) -> str | None:
        return None if value is None else datetime.fromtimestamp(value, UTC).isoformat()

    def _deserialize(self, *arguments: Any, **options: Any) -> Any:
        moment = super()._deserialize(*arguments, **options)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


class PagingSchema(StrictSchema):
    """Loads `paging`, beside whatever a subclass adds."""

    limit = fields.Integer(load_default=100, validate=validate.Range(1, 1000))
    after: fields.Field[Any] = fields.String(metadata=about("The `next` of the page before."))

    @post_load
    def gather(self, data: dict[str, Any], **_: Any) -> dict[str, Any]:
        paging = Paging(data.pop("limit"), data.pop("after", None))
        return {"paging": paging, **data}


@cache
def page_of(item: type[Schema]) -> type[Schema]:
    parts: dict[str, Any] = {
        "items": fields.List(fields.Nested(item), required=True),
        "next": fields.String(allow_none=True, metadata=about("Pass it as `after` for more.")),
    }
    return Schema.from_dict(parts, name=f"{item.__name__.removesuffix('Schema')}Page")
