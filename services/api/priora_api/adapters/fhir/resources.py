"""The parts of FHIR R4's resources that Priora reads. Whatever else they hold is ignored.

These are msgspec's structures and not Marshmallow's schemas, because a Bundle may hold thousands.
"""

import re
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, ValidationError, convert

from priora.errors import InvalidInput
from priora_api.adapters.fhir.moments import Moment

Id = Annotated[str, Meta(pattern=r"^[^\s/\x00-\x1f]+\Z", max_length=180)]
Uri = Annotated[str, Meta(pattern=r"^[^\x00-\x1f]+\Z", max_length=2000)]

_MISSING = re.compile(r"Object missing required field `(\w+)`")


class Element(Struct, rename="camel", omit_defaults=True, gc=False):
    pass


def parse[Shape: Element](shape: type[Shape], document: object, place: str) -> Shape:
    """`place` is where the document lies in the request, for an error to name."""
    try:
        return convert(document, shape, dec_hook=_construct)
    except ValidationError as error:
        fault, _, within = str(error).partition(" - at `$")
        path = place + within.removesuffix("`")[:200]
        if missing := _MISSING.fullmatch(fault):
            path, fault = f"{path}.{missing[1]}", "It is required"
        path = path.removeprefix(".")
        said = f"{path or 'The body'}: {fault[:200]}."
        raise InvalidInput(said, fields=[path] if path else []) from None


def _construct(kind: type, text: object) -> object:
    return kind(text)


class Coding(Element):
    system: str | None = None
    code: str | None = None
    display: str | None = None


class Concept(Element):
    coding: tuple[Coding, ...] = ()
    text: str | None = None

    @property
    def tokens(self) -> list[str]:
        """Its codes, as a study writes them."""
        return [f"{coding.system}|{coding.code}" for coding in self.coding]


class Identifier(Element):
    system: str | None = None
    value: str | None = None

    @property
    def token(self) -> str:
        return f"{self.system or ''}|{self.value}"


class Reference(Element):
    reference: Uri | None = None
    type: str | None = None
    identifier: Identifier | None = None


class Quantity(Element):
    value: Annotated[float, Meta(ge=-1e300, le=1e300)] | None = None
    comparator: Literal["<", "<=", ">=", ">"] | None = None
    unit: str | None = None
    system: str | None = None
    code: str | None = None


class Range(Element):
    low: Quantity | None = None
    high: Quantity | None = None


class Period(Element):
    start: Moment | None = None
    end: Moment | None = None

    @property
    def latest(self) -> Moment | None:
        return self.end or self.start


class Resource(Element):
    resource_type: Annotated[str, Meta(pattern=r"^[A-Z][A-Za-z]{1,63}\Z")]
    id: Id | None = None
    modifier_extension: list[Any] | None = None


class Entry(Element):
    full_url: Uri | None = None
    resource: Any = None


class Link(Element):
    relation: str


class Bundle(Element):
    resource_type: Literal["Bundle"]
    type: Any = None
    link: list[Link] = []
    entry: list[Entry] = []


class Patient(Resource):
    identifier: list[Identifier] = []
    gender: Literal["male", "female", "other", "unknown"] | None = None
    birth_date: Moment | None = None


class Result(Element):
    """A code and its value, in an Observation or in one of its components."""

    code: Concept
    modifier_extension: list[Any] | None = None
    data_absent_reason: Concept | None = None
    value_quantity: Quantity | None = None
    value_range: Range | None = None
    value_codeable_concept: Concept | None = None
    value_boolean: bool | None = None
    value_integer: Annotated[int, Meta(ge=-(2**31), lt=2**31)] | None = None
    value_string: str | None = None
    value_ratio: Any = None
    value_sampled_data: Any = None
    value_time: Any = None
    value_date_time: Any = None
    value_period: Any = None

    @property
    def quantity(self) -> Quantity | None:
        """One that gives only a unit is no value."""
        quantity = self.value_quantity
        return quantity if quantity and quantity.value is not None else None

    @property
    def values(self) -> list[Any]:
        given = (
            *(self.quantity, self.value_range, self.value_codeable_concept, self.value_boolean),
            *(self.value_integer, self.value_string, self.value_ratio, self.value_sampled_data),
            *(self.value_time, self.value_date_time, self.value_period),
        )
        return [value for value in given if value is not None]


class Observation(Result, kw_only=True):
    id: Id | None = None
    status: Literal[
        "registered",
        "preliminary",
        "final",
        "amended",
        "corrected",
        "cancelled",
        "entered-in-error",
        "unknown",
    ]
    focus: list[Any] | None = None
    effective_date_time: Moment | None = None
    effective_instant: Moment | None = None
    effective_period: Period | None = None
    issued: Moment | None = None
    component: tuple[Result, ...] = ()

    @property
    def parts(self) -> tuple[Result, ...]:
        return self, *self.component

    @property
    def time(self) -> Moment | None:
        during = self.effective_period.latest if self.effective_period else None
        return self.effective_date_time or self.effective_instant or during or self.issued


class Condition(Resource, kw_only=True):
    code: Concept
    clinical_status: Concept | None = None
    verification_status: Concept | None = None
    onset_date_time: Moment | None = None
    onset_period: Period | None = None
    recorded_date: Moment | None = None
    abatement_date_time: Moment | None = None
    abatement_period: Period | None = None
    abatement_age: Any = None
    abatement_range: Any = None
    abatement_string: Any = None

    @property
    def parts(self) -> tuple[Condition]:
        return (self,)


class _Coded(Element):
    code: Concept


class Heading(Resource):
    """Enough of an Observation or a Condition to tell whether a model wants it."""

    code: Concept | None = None
    component: list[_Coded] = []

    @property
    def tokens(self) -> list[str]:
        own = self.code.tokens if self.code else []
        return own + [token for part in self.component for token in part.code.tokens]
