"""Renders the report as a self-contained HTML page with no scripts. Jinja escapes users' text."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, groupby, islice
from statistics import fmean

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from priora.drawing import draw
from priora_trainer.report.charts import class_charts, missing_field_charts
from priora_trainer.report.results import NETWORK, ReportSection
from priora_trainer.report.risk_figures import risk_figures

CRITERIA = {
    "auc": "AUC",
    "accuracy": "Accuracy",
    "error": "Error rate",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "precision": "Precision (PPV)",
    "npv": "NPV",
    "fpr": "False positive rate",
    "g_mean": "Geometric mean",
    "f1": "F-measure",
    "mcc": "MCC",
    "youden": "Youden's index",
    "kappa": "Kappa",
    "brier": "Brier score",
    "log_loss": "Log loss",
}

# These limits keep the page legible and printable. The JSON report has the rest.
_BASELINES_PLOTTED = 3
_CLASSES_PLOTTED = 8
_FINDINGS_DRAWN = 20
_FINDINGS_DESCRIBED = 60
_STATES_LISTED = 160
_RISK_FIGURES = 12
_BANDS = 6


def render(report: ReportSection) -> str:
    scores, findings = report["scores"], report["cohort"]["findings"]
    baselines = sorted(report["differences"], key=lambda name: -(scores[name]["auc"]["value"] or 0))
    plotted = [NETWORK, *baselines[:_BASELINES_PLOTTED]]
    styles = {name: f"series{rank}" for rank, name in enumerate(plotted)}
    shares = report["base_rate"]["probabilities"]
    ranked = [entry["finding"] for entry in report["importance"]]
    used = set(report["graph"]["findings"])
    important = [name for name in ranked if name in used]
    given_class = report["findings_given_class"]["findings"]
    tables = {name: _banded(given_class[name], len(findings[name]["knots"])) for name in important}
    fitting = sum(total <= _STATES_LISTED for total in accumulate(map(len, tables.values())))
    paired = {arc[end] for arc in report["graph"]["interactions"] or () for end in ("from", "to")}
    shown = [
        name for rank, name in enumerate(important) if rank < _FINDINGS_DRAWN or name in paired
    ]
    drawn = [report["target"], *report["graph"]["latent"], *shown]
    described = set(ranked[:_FINDINGS_DESCRIBED])
    return _TEMPLATES.get_template("report.html").render(
        report,
        criteria=CRITERIA,
        classifiers=[NETWORK, *baselines],
        styles=styles,
        class_charts={
            state: class_charts(curves, shares[state], styles)
            for state, curves in list(report["curves"].items())[:_CLASSES_PLOTTED]
        },
        missing_field_charts=missing_field_charts(report["missing_fields"], styles),
        risk_figures={
            kind: risk_figures(curves[:_RISK_FIGURES])
            for kind, curves in report["risk_curves"].items()
        },
        draw=_draw,
        drawn=drawn,
        drawn_arcs=[a for a in report["graph"]["arcs"] if a["from"] in drawn and a["to"] in drawn],
        described=[name for name in findings if name in described],
        selections=_selections(report["choices"] or {}),
        tabulated=dict(islice(tables.items(), max(fitting, 1))),
    )


def _draw(
    variables: Sequence[str],
    arcs: Sequence[ReportSection],
    target: str,
    subtype: ReportSection | None,
) -> Markup:
    """Safe as markup, because `draw` escapes the names."""
    by_arc = {(arc["from"], arc["to"]): arc["strength"] for arc in arcs}
    strengths = {arc: strength for arc, strength in by_arc.items() if strength is not None}
    latent = None
    if subtype and (children := [name for name in variables if name in subtype["findings"]]):
        latent = subtype["name"]
        by_arc |= dict.fromkeys((latent, child) for child in children)
    return Markup(draw(by_arc, strengths, variables=variables, target=target, subtype=latent))


def _banded(table: Mapping[str, Mapping[str, float]], knots: int) -> dict[str, list[float]]:
    """P(state | class), with neighbouring knots summed into bands.

    Bands are quantiles under a uniform class prior, so that a rare class's range gets its own.
    """
    rows = [(state, list(by_class.values())) for state, by_class in table.items()]
    shares = [fmean(row) for _, row in rows[:knots]]
    middles = [total - share / 2 for total, share in zip(accumulate(shares), shares, strict=True)]
    banded = {}
    for _, band in groupby(range(knots), lambda at: int(_BANDS * middles[at] / sum(shares))):
        states, members = zip(*(rows[at] for at in band), strict=True)
        label = f"{states[0]} to {states[-1]}" if len(states) > 1 else states[0]
        banded[label] = [sum(column) for column in zip(*members, strict=True)]
    return banded | dict(rows[knots:])


def _selections(choices: ReportSection) -> list[tuple[list[str], ReportSection]]:
    """Each distinct feature selection, with the classifiers that share it."""
    alike: dict[str, list[str]] = {}
    for name, chosen in choices.items():
        if chosen["frequency"]:
            alike.setdefault(repr((chosen["findings"], chosen["frequency"])), []).append(name)
    return [(names, choices[names[0]]) for names in alike.values()]


def _decimal(value: float | None, places: int = 3, sign: str = "") -> str:
    if value is None:
        return "\N{EN DASH}"
    return f"{value:{sign}z.{places}f}".replace("-", "\N{MINUS SIGN}")


def _figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"decimal": _decimal, "figure": _figure, "tick": "{:,.12g}".format}
