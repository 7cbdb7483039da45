"""What a study, or an upload's query string, says about the file that holds a cohort."""

from typing import Any

from marshmallow import ValidationError, fields, validate

from priora.study.schemas import DataclassSchema, NameField, about, list_field
from priora.tables.options import TableOptions


class DelimiterField(fields.String):
    """One punctuation mark. `tab` and `space` are easier to type than what they stand for."""

    def _deserialize(self, value: Any, attr: str | None, data: Any, **_: Any) -> str:
        name = super()._deserialize(value, attr, data)
        mark = {"tab": "\t", r"\t": "\t", "space": " "}.get(name, name)
        if len(mark) != 1 or not mark.isascii() or mark.isalnum() or mark in '"\r\n\0':
            raise ValidationError("Must be one punctuation mark, `tab` or `space`.")
        return mark


class TableOptionsSchema(DataclassSchema):
    builds = TableOptions

    columns = list_field(
        NameField(), "The names of the columns, in order, for a file with no header.", min=1
    )
    encoding = fields.String(metadata=about("The encoding of a text file that is not UTF-8."))
    delimiter = DelimiterField(metadata=about("What separates cells: a mark, `tab` or `space`."))
    decimal = fields.String(
        validate=validate.OneOf([".", ","]),
        metadata=about("The decimal mark. The other mark is then taken to group thousands."),
    )
    sheet = NameField(metadata=about("The name of the workbook's sheet that holds the table."))
    header_row = fields.Integer(
        validate=validate.Range(min=0, max=1000),
        metadata=about("The row that holds the names, counting from 1; 0 if there is none."),
    )
