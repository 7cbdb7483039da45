"""How a study turns a probability into a decision."""

from dataclasses import dataclass

from marshmallow import fields, validate

from priora.errors import InvalidInput
from priora.study.schemas import DataclassSchema, about, list_field, positive_field


@dataclass(frozen=True)
class DecisionPlan:
    threshold: float | None = None
    sensitivity: float | None = None
    undecided: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        if self.threshold is not None and self.sensitivity is not None:
            raise InvalidInput("Give a `threshold` or a `sensitivity`, not both.")
        if self.threshold is None and self.sensitivity is None and self.undecided is None:
            raise InvalidInput("Give a `threshold`, a `sensitivity` or an `undecided` band.")
        if self.undecided and self.undecided[0] >= self.undecided[1]:
            raise InvalidInput("The numbers must increase.", fields=["undecided"])


class DecisionPlanSchema(DataclassSchema):
    builds = DecisionPlan

    threshold = fields.Float(
        validate=validate.Range(0, 1),
        metadata=about("The least probability of the positive class that is called positive."),
    )
    sensitivity = positive_field(
        "Sets the highest threshold that finds this share of held-out positives.", high=1
    )
    undecided = list_field(
        fields.Float(validate=validate.Range(0, 1)),
        "From the first probability up to the second, the answer is undecided.",
        equal=2,
    )
