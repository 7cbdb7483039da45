"""Options for reading a file, and limits on a table's size."""

import codecs
from dataclasses import asdict, dataclass, replace
from typing import Self

from priora.errors import InvalidInput, TooLarge


@dataclass(frozen=True)
class TableOptions:
    """What cannot always be inferred. `columns` names the columns of a file with no header."""

    columns: tuple[str, ...] | None = None
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    header_row: int | None = None

    def __post_init__(self) -> None:
        if not all(self.columns or ()):
            raise InvalidInput("Every column needs a name.", fields=["columns"])
        if self.encoding is not None:
            try:
                "".encode(codecs.lookup(self.encoding).name)
            except LookupError, ValueError:
                raise InvalidInput(
                    f"{self.encoding!r} is not a text encoding. Use a name such as utf-8, "
                    "windows-1252 or utf-16.",
                    fields=["encoding"],
                ) from None

    def overridden(self, by: Self | None) -> Self:
        stated = asdict(by).items() if by else ()
        return replace(self, **{name: value for name, value in stated if value is not None})


@dataclass(frozen=True)
class TableLimits:
    """Bounds on the memory that a file can claim. `depth` is how far a line of JSON may nest."""

    rows: int = 5_000_000
    columns: int = 5_000
    unpacked_bytes: int = 1 << 30
    depth: int = 16

    def check(self, *, rows: int = 0, columns: int = 0, unpacked_bytes: int = 0) -> None:
        """Refuse a table that is known to be at least this large."""
        for size, limit, unit, remedy in (
            (rows, self.rows, "rows", "Use a sample of the rows."),
            (columns, self.columns, "columns", "Leave out the columns that are not needed."),
            (unpacked_bytes, self.unpacked_bytes, "bytes when unpacked", "Use a smaller table."),
        ):
            if size > limit:
                raise TooLarge(f"The table has more than {limit:,} {unit}. {remedy}")

    def check_shape(self, rows: int, columns: int) -> None:
        """Refuse a packed or sparse table, counting two bytes a cell as the least it unpacks to."""
        if rows > self.rows or columns > self.columns or 2 * rows * columns > self.unpacked_bytes:
            self.check(rows=rows, columns=columns, unpacked_bytes=2 * rows * columns)
