"""Formats a prediction as a card: the diagnosis, its reasons, the next tests and the caveats."""

from collections.abc import Iterator
from uuid import UUID, uuid5

from priora.registry.database import Document
from priora.text.phrases import percent
from priora_api.adapters.chart_prediction import ChartPrediction
from priora_api.adapters.markdown import escape

_MAX_SUMMARY_LENGTH = 139  # CDS Hooks requires fewer than 140 characters
_MAX_CLASS_LENGTH = 50  # leaves room for the rest of the summary
# These trade completeness for a card that can be read at a glance.
_CLASSES_SHOWN = 6
_REASONS_SHOWN = 6
_TESTS_SHOWN = 3


def make_card(prediction: ChartPrediction) -> Document:
    """Its `uuid` is the stored prediction's id, with hyphens."""
    uuid = UUID(prediction.answer["id"])
    sections = {
        "Probabilities": _probabilities(prediction),
        "Reasons": _reasons(prediction),
        "Next test": _next_tests(prediction),
        "Bear in mind": prediction.caveats(),
    }
    lists = {title: "\n".join(f"- {escape(s)}" for s in lines) for title, lines in sections.items()}
    card = {
        "uuid": str(uuid),
        "summary": _summary(prediction),
        "detail": "\n\n".join(f"**{title}**\n\n{items}" for title, items in lists.items() if items),
        "indicator": "warning" if _is_positive(prediction) else "info",
        "source": {"label": f"Priora model {prediction.model}"},
    }
    if suggestions := list(_suggestions(prediction, uuid)):
        return card | {"suggestions": suggestions, "selectionBehavior": "any"}
    return card


def _summary(prediction: ChartPrediction) -> str:
    answer = prediction.answer
    explanation, decision = answer["explanation"], answer.get("decision")
    name = explanation["class"]
    if len(name) > _MAX_CLASS_LENGTH:
        name = f"{name[: _MAX_CLASS_LENGTH - 1]}…"
    known = len(explanation["findings"])
    verdict = f" ({decision['outcome']})" if decision and known else ""
    basis = "the base rate; no finding is known"
    if known:
        total = known + len(answer["missing"])
        basis = f"from {known} of {total} findings; base rate {percent(explanation['base_rate'])}"
    summary = f"Probability of {name}: {percent(explanation['probability'])}{verdict}, {basis}"
    return summary[:_MAX_SUMMARY_LENGTH]


def _is_positive(prediction: ChartPrediction) -> bool:
    answer = prediction.answer
    if not answer["explanation"]["findings"]:
        return False
    if decision := answer.get("decision"):
        return bool(decision["outcome"] == "positive")
    return bool(answer["prediction"] == prediction.mapping.positive)


def _probabilities(prediction: ChartPrediction) -> Iterator[str]:
    ranked = sorted(prediction.answer["probabilities"].items(), key=lambda item: -item[1])
    for name, probability in ranked[:_CLASSES_SHOWN]:
        interval = prediction.interval(name)
        yield f"{name}: {percent(probability)}" + (f" ({interval})" if interval else "")


def _reasons(prediction: ChartPrediction) -> Iterator[str]:
    explanation = prediction.answer["explanation"]
    for reason in explanation["findings"][:_REASONS_SHOWN]:
        name, push = reason["field"], reason["push"]
        unit = prediction.mapping.findings[name].finding.unit
        time = prediction.extraction.used[name].time
        day = f"({time.text[:10]})" if time else None
        value = " ".join(filter(None, (reason["value"], unit, day)))
        side = "for" if push >= 0 else "against"
        yield f"{name} {value}: {100 * abs(push):.1f} points {side} {explanation['class']}"


def _next_tests(prediction: ChartPrediction) -> Iterator[str]:
    name = prediction.answer["explanation"]["class"]
    for test in prediction.answer["next_test"][:_TESTS_SHOWN]:
        after = [result["probabilities"][name] for result in test["results"]]
        yield (
            f"{test['field']} would put {name} between {percent(min(after))} "
            f"and {percent(max(after))}"
        )


def _suggestions(prediction: ChartPrediction, card: UUID) -> Iterator[Document]:
    """A draft order for each of the tests shown that is an Observation."""
    for test in prediction.answer["next_test"][:_TESTS_SHOWN]:
        name = test["field"]
        if (mapping := prediction.mapping.findings.get(name)) and mapping.source.observation:
            system, _, code = mapping.source.observation[0].partition("|")
            order = {
                "resourceType": "ServiceRequest",
                "status": "draft",
                "intent": "proposal",
                "code": {"coding": [{"system": system, "code": code}], "text": name},
                "subject": {"reference": prediction.extraction.subject},
            }
            action = {"type": "create", "description": f"Draft an order for {name}"}
            yield {
                "uuid": str(uuid5(card, name)),
                "label": f"Measure {name}",
                "actions": [action | {"resource": order}],
            }
