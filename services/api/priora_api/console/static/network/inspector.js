// Beside the graph: the diagnosis, the findings, and the selected variable's arcs and table.

import { get, v1 } from "../api.js";
import { decimal, percent } from "../format.js";
import { DialogButton } from "../parts/dialog.js";
import { Card, Table } from "../parts/layout.js";
import { usePages } from "../parts/pager.js";
import { Prevalence } from "../parts/prevalence.js";
import { Loaded } from "../parts/states.js";
import { html } from "../ui.js";
import { Bars } from "./node.js";

const MOST_ARCS = 50;

export function Inspector({ version, graph, selected, findings, barsOf, visit, enter, baseRate }) {
  const chart = (name) => html`<div class="bars"><${Bars} ...${barsOf(name)} /></div>`;
  const given = html`
    <div class="findings">
      ${[...findings].map(([name, state]) => html`
        <button key=${name} class="badge" aria-label=${`Clear ${name}: ${state}`}
          onClick=${() => enter(name, "")}>${name}: ${state} ×</button>`)}
    </div>`;
  const table = html`
    <${DialogButton} label="Table" title=${`Table of ${selected}`}>
      <${ProbabilityTable} version=${version} variable=${barsOf(selected).variable} />
    <//>`;
  return html`
    <${Card} title=${graph.target}
      about=${`The diagnosis, ${findings.size ? "given:" : "with no findings"}`}>
      ${findings.size > 0 && given}${chart(graph.target)}
      <${Prevalence} shares=${baseRate} />
    <//>
    <${Card} title=${selected === graph.target ? `Arcs of ${selected}` : selected}
      actions=${table}>
      ${selected !== graph.target && chart(selected)}
      <${Neighbours} end="parent" visit=${visit} arcs=${graph.arcs.filter((a) => a.child === selected)} />
      <${Neighbours} end="child" visit=${visit} arcs=${graph.arcs.filter((a) => a.parent === selected)} />
    <//>`;
}

function Neighbours({ end, arcs, visit }) {
  if (!arcs.length) return null;
  const title = end === "parent" ? "Parents" : "Children";
  const link = (arc) => html`<button class="link" onClick=${() => visit(arc[end])}>${arc[end]}</button>`;
  const columns = [
    { title, cell: link },
    { title: "Influence", kind: "number", cell: (arc) => decimal(arc.influence, 2) },
    arcs[0].strength != null && { title: "Strength", kind: "number", cell: (arc) => percent(arc.strength) },
  ];
  const rows = arcs.toSorted((a, b) => b.influence - a.influence).slice(0, MOST_ARCS);
  return html`
    <${Table} label=${title} columns=${columns} rows=${rows} />
    ${arcs.length > MOST_ARCS && html`<p class="hint">The ${MOST_ARCS} with most influence.</p>`}`;
}

function ProbabilityTable({ version, variable }) {
  const query = { variable: variable.name, limit: 50 };
  const reply = usePages((after) => get(v1`models/${version}/network/table`, { ...query, after }), []);
  const columns = [
    ...variable.parents.map((title, at) => ({ title, kind: "given", cell: (row) => row.given[at] })),
    ...variable.states.map((title, at) => ({
      title,
      kind: "number",
      cell: (row) => percent(row.probabilities[at]),
    })),
  ];
  return html`
    <p class="hint">
      The probability of each state${variable.parents.length > 0 && ", given the parents"}.
    </p>
    <${Loaded} reply=${reply}>
      ${({ items }) => html`<${Table} label="Probabilities" columns=${columns} rows=${items} />`}
    <//>
    ${reply.pager}`;
}
