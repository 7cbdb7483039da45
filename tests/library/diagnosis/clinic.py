"""Small models whose answers can be worked out by hand."""

from dataclasses import replace

from priora import Network
from priora.codebook import Category, Codebook, Measurement
from priora.model import CountedModel, Decision, Model
from priora.model.format1 import TemperedModel

TEST = [[0.9, 0.1], [0.2, 0.8]]
AGE = [[0.1, 0.3, 0.6], [0.5, 0.4, 0.1]]
RESULTS = ("pos", "neg")


def clinic(**changes):
    """A disease at 10%, two like tests, age, a copy of the first test, and a coded bystander."""
    findings = (
        Category("first", RESULTS),
        Category("second", RESULTS),
        Measurement("age", (40.0, 60.0), seen=(18.0, 90.0)),
        Category("copy", RESULTS),
        Category("ward", ("1", "2", "3")),
    )
    codebook = Codebook(Category("disease", ("ill", "well")), findings, {"id": "An identifier."})
    network = Network(
        {variable.name: variable.states for variable in (codebook.target, *findings)},
        {"first": ["disease"], "second": ["disease"], "age": ["disease"], "copy": ["first"]},
        {
            "disease": [0.1, 0.9],
            "first": TEST,
            "second": TEST,
            "age": AGE,
            "copy": [[1, 0], [0, 1]],
            "ward": [0.2, 0.3, 0.5],
        },
    )
    return replace(Model(codebook, network, decision=Decision("ill")), **changes)


def counted(patients, power=1.0):
    """The clinic with these patients in each row of each table.

    With a `power` it is of format 1, whose tempering is simple enough to do by hand.
    """
    model, kind = clinic(), CountedModel if power == 1 else TemperedModel
    counts = {name: patients * table for name, table in model.network.tables.items()}
    return kind(model.codebook, model.network, counts, power=power, decision=model.decision)


def ill(reply):
    return reply["probabilities"]["ill"]


def bayes(prior, ratio):
    return prior * ratio / (prior * ratio + 1 - prior)


def panel(count, accuracy=lambda at: 0.6 + at % 5 / 15):
    """A disease at 30%, and many independent tests."""
    tests = {f"t{at}": accuracy(at) for at in range(count)}
    network = Network(
        {"disease": ("ill", "well")} | dict.fromkeys(tests, RESULTS),
        dict.fromkeys(tests, ("disease",)),
        {"disease": [0.3, 0.7]} | {name: [[p, 1 - p], [1 - p, p]] for name, p in tests.items()},
    )
    return replace(Model.of_network(network, "disease"), decision=Decision("ill"))
