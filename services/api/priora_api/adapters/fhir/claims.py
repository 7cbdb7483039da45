"""What each resource says about a finding, and whether it may be believed at a given time."""

from collections.abc import Iterator

from msgspec import Struct

from priora_api.adapters.fhir.chart import AnyFiled, Chart
from priora_api.adapters.fhir.mapping import Mapped
from priora_api.adapters.fhir.moments import Moment
from priora_api.adapters.fhir.resources import Concept, Condition, Observation, Result
from priora_api.adapters.fhir.values import Raw, age_at, value_of

_WITHOUT_RESULT = ("registered", "cancelled", "entered-in-error")
_REVISED = ("amended", "corrected")
_VERIFICATIONS = ("confirmed", "refuted", "unconfirmed", "provisional", "differential")
_OVER = ("resolved", "inactive", "remission")
_NEVER = float("-inf")


class Claim(Struct, frozen=True, eq=False, gc=False):
    """Among claims of one `topic`, that of the highest `rank` counts, unless it has an `objection`.

    What is `stated` is a result, a birth date, or a word: a gender or a Condition's standing.
    `doubt` is what a reader should be told if the claim is used.
    """

    filed: AnyFiled
    stated: Result | Moment | str
    objection: str | None = None
    time: Moment | None = None
    rank: tuple[float, ...] = ()
    topic: str = ""
    doubt: str | None = None

    @property
    def word(self) -> str | None:
        return self.stated if isinstance(self.stated, str) else None

    def read(self, mapped: Mapped, as_of: Moment) -> Raw:
        """This is put off, because most claims are superseded."""
        if isinstance(self.stated, Result):
            return value_of(self.stated, mapped)
        if isinstance(self.stated, Moment):
            return age_at(as_of, self.stated, mapped)
        return mapped.meanings.get(self.stated)


def claims_about(mapped: Mapped, chart: Chart, as_of: Moment) -> Iterator[Claim]:
    source = mapped.source
    if source.patient and (person := chart.patient):
        fact = person.resource.birth_date if source.patient == "age" else person.resource.gender
        if fact:
            yield Claim(person, fact, _objection_to(person, chart))
    for preference, code in enumerate(mapped.codes):
        for coded in chart.coded.get(code, ()):
            filed, part = coded.filed, coded.part
            resource, objection = filed.resource, _objection_to(filed, chart)
            if isinstance(resource, Observation) and source.observation:
                assert isinstance(part, Result)
                yield _of_observation(filed, resource, part, preference, objection)
            elif isinstance(resource, Condition) and source.condition:
                yield _of_condition(filed, resource, code, as_of, objection)


def untimely(claim: Claim, mapped: Mapped, as_of: Moment) -> str | None:
    limit = mapped.source.max_age_days
    if claim.time is None:
        return None if limit is None else f"it has no time, and may be over {limit:g} days old"
    if claim.time.may_be_after(as_of):
        return f"its time, {claim.time.text}, is after the time asked about"
    if limit is not None and claim.time.days_until(as_of) > limit:
        return f"its time, {claim.time.text}, makes it older than max_age_days, {limit:g}"
    return None


def _objection_to(filed: AnyFiled, chart: Chart) -> str | None:
    if filed.subject in chart.strangers:
        return "its subject is not a patient"
    if filed.resource.modifier_extension:
        return "it has a modifierExtension, which may change its meaning"
    return None


def _of_observation(
    filed: AnyFiled,
    observation: Observation,
    result: Result,
    preference: int,
    objection: str | None,
) -> Claim:
    status, time = observation.status, observation.time
    if status in _WITHOUT_RESULT:
        objection = f"its status is {status}"
    elif observation.focus:
        objection = "it has a `focus`, so it is not about the patient"
    rank = (_start(time), -preference, status in _REVISED, _start(observation.issued))
    doubt = "is preliminary" if status == "preliminary" else None if time else "has no time"
    objection = objection or _lack_in(result, observation)
    return Claim(filed, result, objection, time, rank, doubt=doubt)


def _lack_in(result: Result, observation: Observation) -> str | None:
    if observation.data_absent_reason or result.data_absent_reason:
        return "it has a dataAbsentReason"
    if result.modifier_extension:
        return "its component has a modifierExtension"
    return None if result.quantity or result.values else "it has no value"


def _of_condition(
    filed: AnyFiled, condition: Condition, code: str, as_of: Moment, objection: str | None
) -> Claim:
    """Each code is a topic, because to refute one disease says nothing of another."""
    verification = _status(condition.verification_status, ("entered-in-error", *_VERIFICATIONS))
    if condition.verification_status and verification not in ("confirmed", "refuted"):
        objection = f"its verificationStatus is {verification or 'not one that FHIR defines'}"
    period = condition.onset_period
    onset = condition.onset_date_time or (period.start if period else None)
    recorded = condition.recorded_date or onset
    if verification == "refuted":
        word, time = "refuted", recorded
    else:
        word, time = "resolved" if _is_over(condition, as_of) else "present", onset or recorded
    # One episode's end says nothing of another that goes on.
    topic = f"{code} resolved" if word == "resolved" else code
    return Claim(filed, word, objection, time, (_start(recorded),), topic)


def _is_over(condition: Condition, as_of: Moment) -> bool:
    period = condition.abatement_period
    if end := condition.abatement_date_time or (period.latest if period else None):
        return not end.may_be_after(as_of)
    undated = (condition.abatement_age, condition.abatement_range, condition.abatement_string)
    return any(undated) or _status(condition.clinical_status, _OVER) is not None


def _status(concept: Concept | None, statuses: tuple[str, ...]) -> str | None:
    codes = [coding.code for coding in concept.coding] if concept else []
    return next((status for status in statuses if status in codes), None)


def _start(time: Moment | None) -> float:
    return time.start if time else _NEVER
