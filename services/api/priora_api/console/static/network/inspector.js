// The side panel: the diagnosis, the findings, and the selected variable's curve, arcs and table.

import { decimal, unitName } from "../format.js";
import { DialogButton } from "../parts/dialog.js";
import { Card, Labelled, percentColumn, Table } from "../parts/layout.js";
import { Prevalence } from "../parts/prevalence.js";
import { html } from "../ui.js";
import { Bars } from "./node.js";
import { RiskCurve } from "./risk-curve.js";
import { ProbabilityTable } from "./table.js";

const MAX_ARCS = 50; // keeps the panel short

export function Inspector({ version, graph, selected, split, findings, delay, barsOf, visit, enter, reply }) {
  const chart = (name) => html`<div class="bars"><${Bars} ...${barsOf(name)} /></div>`;
  const isFinding = (name) => name !== graph.target && !barsOf(name).variable.latent;
  const { variable } = barsOf(selected);
  const parents = graph.arcs.filter((arc) => arc.child === selected);
  const children = graph.arcs.filter((arc) => arc.parent === selected);
  const partners = [...parents.map((arc) => arc.parent), ...children.map((arc) => arc.child)].filter(isFinding);
  const given = html`
    <div class="findings">
      ${[...findings].map(([name, state]) => html`
        <button key=${name} class="badge" aria-label=${`Clear ${name}: ${state}`}
          onClick=${() => enter(name, "")}>${name}: ${state} ×</button>`)}
    </div>`;
  const table = html`
    <${DialogButton} label="Table" title=${`Table of ${selected}`}>
      <${ProbabilityTable} version=${version} variable=${variable}
        subtype=${variable.parents.includes(graph.subtype) ? barsOf(graph.subtype) : undefined} />
    <//>`;
  return html`
    <${Card} title=${graph.target}
      about=${`The diagnosis, ${findings.size ? "given:" : "with no findings"}`}>
      ${findings.size > 0 && given}${chart(graph.target)}
      <${Prevalence} shares=${reply.data?.base_rate} />
    <//>
    ${selected === graph.target && graph.interactions && html`
      <${Interactions} arcs=${graph.interactions} visit=${(arc) => visit(...curveAxes(arc, barsOf))} />`}
    <${Card} title=${selected === graph.target ? `Arcs of ${selected}` : selected} actions=${table}>
      ${selected === graph.subtype && html`
        <p class="hint">
          The subtype is never observed, and is no clinical category: it records which findings go
          together, so that the network knows what to expect of an unknown one.
        </p>`}
      ${variable.measurement && html`
        <${Labelled} label=${`Value${variable.unit ? `, in ${unitName(variable.unit)}` : ""}`}>
          <input id="value" type="text" autocomplete="off" placeholder="A number, or a bound such as <0.5"
            value=${findings.get(selected) ?? ""} aria-invalid=${reply.problem?.fields?.includes(selected)}
            onInput=${(event) => enter(selected, event.currentTarget.value, true)} />
        <//>`}
      ${selected !== graph.target && variable.states.length > variable.knots.length && chart(selected)}
      ${isFinding(selected) && !reply.problem && html`
        <${RiskCurve} key=${selected} finding=${selected} ...${{ version, partners, delay }}
          split=${split ?? (graph.interactions && partners[0])}
          record=${[...findings].filter(([name]) => isFinding(name))} />`}
      <${Neighbours} end="parent" visit=${visit} arcs=${parents} />
      <${Neighbours} end="child" visit=${visit} arcs=${children} />
    <//>`;
}

/** A pair's curve runs along the finding with more states, and is split by the other. */
const curveAxes = ({ parent, child }, barsOf) =>
  [parent, child].toSorted((a, b) => barsOf(b).variable.states.length - barsOf(a).variable.states.length);

function Interactions({ arcs, visit }) {
  const link = (arc) => html`<button class="link" onClick=${() => visit(arc)}>${arc.parent} and ${arc.child}</button>`;
  const columns = [
    { title: "Pair", cell: link },
    percentColumn("Strength", (arc) => arc.strength),
  ];
  const about = arcs.length
    ? "What one says of the diagnosis depends on the other. Strength is the share of resampled cohorts in which that is clear."
    : "None was found: no pair of findings clearly improved held-out answers.";
  return html`
    <${Card} title="Interactions" about=${about}>
      ${arcs.length > 0 && html`
        <${Table} label="Pairs" columns=${columns} rows=${arcs.toSorted((a, b) => b.strength - a.strength)} />`}
    <//>`;
}

function Neighbours({ end, arcs, visit }) {
  if (!arcs.length) return null;
  const title = end === "parent" ? "Parents" : "Children";
  const link = (arc) => html`<button class="link" onClick=${() => visit(arc[end])}>${arc[end]}</button>`;
  const columns = [
    { title, cell: link },
    { title: "Influence", kind: "number", cell: (arc) => decimal(arc.influence, 2) },
    arcs.some((arc) => arc.strength != null) && percentColumn("Strength", (arc) => arc.strength),
  ];
  const rows = arcs.toSorted((a, b) => b.influence - a.influence).slice(0, MAX_ARCS);
  return html`
    <${Table} label=${title} columns=${columns} rows=${rows} />
    ${arcs.length > MAX_ARCS && html`<p class="hint">The ${MAX_ARCS} with most influence.</p>`}`;
}
