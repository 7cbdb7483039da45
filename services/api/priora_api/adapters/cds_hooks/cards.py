"""An answer as a card: the diagnosis, its reasons, what to measure next, and the caveats."""

from collections.abc import Iterator
from uuid import UUID, uuid5

from priora.registry.database import Document
from priora.text.phrases import percent
from priora_api.adapters.fhir.consulting import Consultation
from priora_api.adapters.fhir.markdown import escape

_LONGEST_SUMMARY = 139
_LONGEST_CLASS = 50
_CLASSES_SHOWN = 6
_REASONS_SHOWN = 6
_TESTS_SHOWN = 3


def card_of(consultation: Consultation) -> Document:
    """Its `uuid` is the stored prediction's id, with hyphens."""
    uuid = UUID(consultation.answer["id"])
    sections = {
        "Probabilities": _probabilities(consultation),
        "Reasons": _reasons(consultation),
        "Next test": _next_tests(consultation),
        "Bear in mind": consultation.caveats(),
    }
    lists = {title: "\n".join(f"- {escape(s)}" for s in said) for title, said in sections.items()}
    card = {
        "uuid": str(uuid),
        "summary": _summary(consultation),
        "detail": "\n\n".join(f"**{title}**\n\n{items}" for title, items in lists.items() if items),
        "indicator": "warning" if _is_positive(consultation) else "info",
        "source": {"label": f"Priora model {consultation.model}"},
    }
    if suggestions := list(_suggestions(consultation, uuid)):
        return card | {"suggestions": suggestions, "selectionBehavior": "any"}
    return card


def _summary(consultation: Consultation) -> str:
    answer = consultation.answer
    why, decision = answer["explanation"], answer.get("decision")
    name = why["class"]
    if len(name) > _LONGEST_CLASS:
        name = f"{name[: _LONGEST_CLASS - 1]}…"
    known = len(why["findings"])
    verdict = f" ({decision['outcome']})" if decision and known else ""
    basis = f"from {known} of {known + len(answer['missing'])} findings; base rate"
    return (
        f"Probability of {name}: {percent(why['probability'])}{verdict}, "
        + (
            f"{basis} {percent(why['base_rate'])}"
            if known
            else "the base rate; no finding is known"
        )
    )[:_LONGEST_SUMMARY]


def _is_positive(consultation: Consultation) -> bool:
    answer = consultation.answer
    if not answer["explanation"]["findings"]:
        return False
    if decision := answer.get("decision"):
        return bool(decision["outcome"] == "positive")
    return bool(answer["prediction"] == consultation.mapping.positive)


def _probabilities(consultation: Consultation) -> Iterator[str]:
    ranked = sorted(consultation.answer["probabilities"].items(), key=lambda item: -item[1])
    for name, probability in ranked[:_CLASSES_SHOWN]:
        interval = consultation.interval(name)
        yield f"{name}: {percent(probability)}" + (f" ({interval})" if interval else "")


def _reasons(consultation: Consultation) -> Iterator[str]:
    why = consultation.answer["explanation"]
    for reason in why["findings"][:_REASONS_SHOWN]:
        name, push = reason["field"], reason["push"]
        unit = consultation.mapping.findings[name].finding.unit
        time = consultation.reading.used[name].time
        day = f"({time.text[:10]})" if time else None
        value = " ".join(filter(None, (reason["value"], unit, day)))
        side = "for" if push >= 0 else "against"
        yield f"{name} {value}: {100 * abs(push):.1f} points {side} {why['class']}"


def _next_tests(consultation: Consultation) -> Iterator[str]:
    name = consultation.answer["explanation"]["class"]
    for test in consultation.answer["next_test"][:_TESTS_SHOWN]:
        after = [result["probabilities"][name] for result in test["results"]]
        yield (
            f"{test['field']} would put {name} between {percent(min(after))} "
            f"and {percent(max(after))}"
        )


def _suggestions(consultation: Consultation, card: UUID) -> Iterator[Document]:
    """A draft order for each of the tests shown that is an Observation."""
    for test in consultation.answer["next_test"][:_TESTS_SHOWN]:
        name = test["field"]
        if (mapped := consultation.mapping.findings.get(name)) and mapped.source.observation:
            system, _, code = mapped.source.observation[0].partition("|")
            order = {
                "resourceType": "ServiceRequest",
                "status": "draft",
                "intent": "proposal",
                "code": {"coding": [{"system": system, "code": code}], "text": name},
                "subject": {"reference": consultation.reading.subject},
            }
            action = {"type": "create", "description": f"Draft an order for {name}"}
            yield {
                "uuid": str(uuid5(card, name)),
                "label": f"Measure {name}",
                "actions": [action | {"resource": order}],
            }
