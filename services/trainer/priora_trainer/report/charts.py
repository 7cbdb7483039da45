"""The geometry of line charts. A template renders it as SVG."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from priora_trainer.report.results import ReportSection

type Numbers = Sequence[float | None]


@dataclass(frozen=True)
class Axis:
    title: str
    low: float = 0.0
    high: float = 1.0
    step: float = 0.25

    @classmethod
    def around(cls, title: str, values: Numbers, min_range: float = 0.02) -> Axis:
        """An axis over the values, in about five steps of 1, 2 or 5 times a power of ten."""
        known = [value for value in values if value is not None] or [0.0, 1.0]
        rough = max(max(known) - min(known), min_range) / 5
        decade = 10 ** math.floor(math.log10(rough))
        step = next(decade * times for times in (1, 2, 5, 10) if decade * times >= rough)
        high = math.ceil(round(max(known) / step, 6)) * step
        return cls(title, min(math.floor(min(known) / step) * step, high - step), high, step)

    @property
    def ticks(self) -> list[float]:
        first, last = (round(end / self.step, 6) for end in (self.low, self.high))
        return [
            float(f"{n * self.step:.12g}") for n in range(math.ceil(first), math.floor(last) + 1)
        ]

    def fraction(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)


@dataclass(frozen=True)
class Line:
    """`style` is a CSS class."""

    style: str
    x: Numbers
    y: Numbers
    markers: bool = False


@dataclass(frozen=True)
class LineChart:
    title: str
    x: Axis
    y: Axis
    lines: Sequence[Line]
    caption: str = ""

    WIDTH: ClassVar = 260
    HEIGHT: ClassVar = 200

    def x_pixel(self, value: float) -> float:
        return round(self.WIDTH * self.x.fraction(value), 1)

    def y_pixel(self, value: float) -> float:
        return round(self.HEIGHT * (1 - self.y.fraction(value)), 1)

    def points(self, line: Line) -> list[tuple[float, float]]:
        pairs = zip(line.x, line.y, strict=True)
        return [
            (self.x_pixel(x), self.y_pixel(y)) for x, y in pairs if x is not None and y is not None
        ]


def class_charts(curves: ReportSection, share: float, styles: Mapping[str, str]) -> list[LineChart]:
    """ROC, precision-recall, calibration and decision curves for a class of prevalence `share`."""
    roc, recall, calibration, benefit = [], [], [], []
    for name, style in reversed(list(styles.items())):
        own = curves["classifiers"][name]
        points, bins = own["operating_points"], own["calibration"]
        roc.append(Line(style, [0, *points["fpr"]], [0, *points["sensitivity"]]))
        recall.append(Line(style, points["sensitivity"], points["precision"]))
        calibration.append(Line(style, bins["predicted"], bins["observed"], markers=True))
        benefit.append(Line(style, curves["thresholds"], own["net_benefit"]))
    diagonal, chance = Line("guide", [0, 1], [0, 1]), Line("guide", [0, 1], [share, share])
    treat_all = Line("guide", curves["thresholds"], curves["net_benefit_of_all"])
    gain = Axis.around("Net benefit", [0, share])
    return [
        LineChart(
            "ROC",
            Axis("False positive rate"),
            Axis("Sensitivity"),
            [diagonal, *roc],
            "The grey line is chance.",
        ),
        LineChart(
            "Precision and recall",
            Axis("Recall (sensitivity)"),
            Axis("Precision"),
            [chance, *recall],
            "The grey line is the class's share.",
        ),
        LineChart(
            "Calibration",
            Axis("Predicted probability"),
            Axis("Observed share"),
            [diagonal, *calibration],
            "On the grey line, probabilities mean what they say.",
        ),
        LineChart(
            "Decision curve",
            Axis("Probability from which to act"),
            Axis(gain.title, -gain.step / 2, gain.high, gain.step),
            [treat_all, Line("guide", [0, 1], [0, 0]), *benefit],
            "The grey lines act on everyone and on no one.",
        ),
    ]


def missing_field_charts(section: ReportSection, styles: Mapping[str, str]) -> list[LineChart]:
    percents, charts = [100 * share for share in section["withheld"]], []
    x_axis = Axis("Findings withheld (%)", 0, percents[-1], percents[1])
    for key, title, caption in (("auc", "AUC", "Higher"), ("log_loss", "Log loss", "Lower")):
        lines = [
            Line(style, percents, section["scores"][name][key], markers=True)
            for name, style in reversed(list(styles.items()))
        ]
        y_axis = Axis.around(title, [value for line in lines for value in line.y])
        charts.append(LineChart(title, x_axis, y_axis, lines, f"{caption} is better."))
    return charts
