"""The parts of FHIR R4's resources that Priora reads. Whatever else they hold is ignored.

These are msgspec structs and not Marshmallow schemas, because a Bundle may hold thousands.
"""

import operator
import re
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, ValidationError, convert

from priora.chart import ChartTime
from priora.chart.entries import Code
from priora.errors import InvalidInput

# R4 allows ids of 64 characters, which some EHRs exceed. `Patient/ID` must still fit a subject.
Id = Annotated[str, Meta(pattern=r"^[^\s/\x00-\x1f]+\Z", max_length=180)]
Uri = Annotated[str, Meta(pattern=r"^[^\x00-\x1f]+\Z", max_length=2000)]  # a usual URL limit

_MAX_QUOTED = 200
"""Characters of the caller's text that an error repeats."""
_MISSING = re.compile(r"Object missing required field `(\w+)`")


class CamelStruct(Struct, rename="camel", omit_defaults=True, gc=False):
    """A JSON object with camelCase keys, as in FHIR and CDS Hooks."""


def parse[T: CamelStruct](struct: type[T], document: object, path: str) -> T:
    """`path` locates the document in the request, for an error to name."""
    try:
        return convert(document, struct, dec_hook=operator.call)  # calls ChartTime(text)
    except ValidationError as error:
        fault, _, within = str(error).partition(" - at `$")
        path += within.removesuffix("`")[:_MAX_QUOTED]
        if missing := _MISSING.fullmatch(fault):
            path, fault = f"{path}.{missing[1]}", "It is required"
        path = path.removeprefix(".")
        message = f"{path or 'The body'}: {fault[:_MAX_QUOTED]}."
        raise InvalidInput(message, fields=[path] if path else []) from None


class CodeableConcept(CamelStruct):
    coding: tuple[Code, ...] = ()  # a Coding has the same elements
    text: str | None = None

    @property
    def tokens(self) -> list[str]:
        """Its codes as `SYSTEM|CODE`, as a study writes them."""
        return [f"{coding.system}|{coding.code}" for coding in self.coding]


class Identifier(CamelStruct):
    system: str | None = None
    value: str | None = None

    @property
    def token(self) -> str:
        return f"{self.system or ''}|{self.value}"


class Reference(CamelStruct):
    reference: Uri | None = None
    type: str | None = None
    identifier: Identifier | None = None


class Quantity(CamelStruct):
    value: Annotated[float, Meta(ge=-1e300, le=1e300)] | None = None  # the codebook's limit
    comparator: Literal["<", "<=", ">=", ">"] | None = None
    unit: str | None = None
    system: str | None = None
    code: str | None = None


class Range(CamelStruct):
    low: Quantity | None = None
    high: Quantity | None = None


class Period(CamelStruct):
    start: ChartTime | None = None
    end: ChartTime | None = None

    @property
    def latest(self) -> ChartTime | None:
        return self.end or self.start


class Resource(CamelStruct):
    resource_type: Annotated[str, Meta(pattern=r"^[A-Z][A-Za-z]{1,63}\Z")]
    id: Id | None = None
    modifier_extension: list[Any] | None = None


class BundleEntry(CamelStruct):
    full_url: Uri | None = None
    resource: Any = None


class BundleLink(CamelStruct):
    relation: str


class Bundle(CamelStruct):
    resource_type: Literal["Bundle"]
    type: Any = None
    link: list[BundleLink] = []
    entry: list[BundleEntry] = []


class Patient(Resource):
    identifier: list[Identifier] = []
    gender: Literal["male", "female", "other", "unknown"] | None = None
    birth_date: ChartTime | None = None


class ObservationComponent(CamelStruct):
    """A code and its value. An Observation has the same elements itself."""

    code: CodeableConcept
    modifier_extension: list[Any] | None = None
    data_absent_reason: CodeableConcept | None = None
    value_quantity: Quantity | None = None
    value_range: Range | None = None
    value_codeable_concept: CodeableConcept | None = None
    value_boolean: bool | None = None
    value_integer: Annotated[int, Meta(ge=-(2**31), lt=2**31)] | None = None
    value_string: str | None = None
    value_ratio: Any = None
    value_sampled_data: Any = None
    value_time: Any = None
    value_date_time: Any = None
    value_period: Any = None


class Observation(ObservationComponent, kw_only=True):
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
    effective_date_time: ChartTime | None = None
    effective_instant: ChartTime | None = None
    effective_period: Period | None = None
    issued: ChartTime | None = None
    component: tuple[ObservationComponent, ...] = ()


class Condition(Resource, kw_only=True):
    code: CodeableConcept
    clinical_status: CodeableConcept | None = None
    verification_status: CodeableConcept | None = None
    onset_date_time: ChartTime | None = None
    onset_period: Period | None = None
    recorded_date: ChartTime | None = None
    abatement_date_time: ChartTime | None = None
    abatement_period: Period | None = None
    abatement_age: Any = None
    abatement_range: Any = None
    abatement_string: Any = None


class _ComponentCode(CamelStruct):
    code: CodeableConcept


class ResourceCodes(Resource):
    """Enough of an Observation or a Condition to tell whether a model wants it."""

    code: CodeableConcept | None = None
    component: list[_ComponentCode] = []

    @property
    def tokens(self) -> list[str]:
        own = self.code.tokens if self.code else []
        return own + [token for part in self.component for token in part.code.tokens]
