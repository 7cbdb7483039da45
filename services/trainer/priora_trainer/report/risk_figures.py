"""Risk curves as figures: a line for numeric values, and bars for states."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from priora.text.phrases import plain
from priora_trainer.report.charts import Axis, Line, LineChart, Numbers
from priora_trainer.report.results import ReportSection

_MAX_STATES = 12  # more bars would dwarf the neighbouring figures
_CEILINGS = (0.02, 0.04, 0.1, 0.2, 0.4, 1.0)  # tops of the y axis that quarter evenly


@dataclass(frozen=True)
class RiskFigure:
    """`styles` maps series to CSS classes, `bars` states to percentages. `remark` is a footnote."""

    title: str
    caption: str
    remark: str
    styles: Mapping[str, str]
    chart: LineChart | None
    bars: Mapping[str, Numbers]
    ceiling: float


def risk_figures(curves: Sequence[ReportSection]) -> list[RiskFigure]:
    """The figures share a y axis, so that a flat curve looks flat."""
    risks = (risk for curve in curves for series in _series(curve).values() for risk in series)
    highest = max(filter(None, risks), default=0)
    ceiling = next((100 * each for each in _CEILINGS if 100 * each >= highest), 100)
    return [_figure(curve, ceiling) for curve in curves]


def _series(curve: ReportSection) -> dict[str, Numbers]:
    return {
        name if curve["by"] is None else f"{curve['by']} = {plain(line['given'])}": [
            risk and 100 * risk for risk in line["probabilities"][name]
        ]
        for line in curve["lines"]
        for name in curve["plotted"]
    }


def _figure(curve: ReportSection, ceiling: float) -> RiskFigure:
    series, values, by = _series(curve), curve["values"], curve["by"]
    styles = {label: f"series{rank}" for rank, label in enumerate(series)}
    numbers = [value for value in values if not isinstance(value, str)]
    states = list(zip(values, *series.values(), strict=True))[len(numbers) :]
    first, *others = curve["plotted"]
    outcome = "each class" if others else f"{curve['target']} = {first}"
    chart, remark = None, ""
    if numbers:
        low, high = curve["axis"]
        name = curve["finding"] + (f" ({curve['unit']})" if curve["unit"] else "")
        x_axis = Axis(name, low, high, Axis.around(name, [low, high], min_range=0).step)
        lines = [Line(styles[label], numbers, y[: len(numbers)]) for label, y in series.items()]
        if not others:
            lines.insert(0, Line("guide", [low, high], [100 * curve["base_rate"][first]] * 2))
        chart = LineChart("", x_axis, Axis("Probability (%)", 0, ceiling, ceiling / 4), lines)
        if far := [plain(end) for end in (numbers[0], numbers[-1]) if not low <= end <= high]:
            remark = f"Rare values, out to {' and '.join(far)}, are off the axis."
    if len(states) > _MAX_STATES:
        remark = f"Shown are {_MAX_STATES} of {len(states)} states."
    title = curve["finding"] + ("" if by is None else f", by {by}")
    bars = {state: risks for state, *risks in states[:_MAX_STATES]}
    return RiskFigure(title, f"Probability of {outcome}", remark, styles, chart, bars, ceiling)
