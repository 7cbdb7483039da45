// A table's columns, with screening's exclusions and cautions.

import { counted, matches, number, rangeText, humanise } from "../format.js";
import { Badge, Card, Find, percentColumn, Table } from "../parts/layout.js";
import { html, useState } from "../ui.js";

const MAX_ROWS = 200; // keeps a wide table quick to draw
const STATES_SHOWN = 4;
const ROLES = { target: ["good", "Diagnosis"], group: ["", "Group"], excluded: ["warning", "Left out"] };

export function Columns({ dataset, profile, draft, use, children }) {
  const [filter, setFilter] = useState("");
  const found = profile.columns.filter(({ name }) => matches(name, filter));
  const leftOut = (profile.excluded ?? []).filter(({ column }) => !draft.ignore.includes(column));
  const used = ({ name, role }) =>
    draft.keep.includes(name) || (role !== "excluded" && !draft.ignore.includes(name));
  const tick = (column) =>
    column.role !== "target" && column.role !== "group" && html`
      <input type="checkbox" aria-label=${`Use ${column.name}`} checked=${used(column)}
        onChange=${(event) => use(column.name, event.currentTarget.checked)} />`;
  const named = ({ name, role }) => html`
    <strong>${name} </strong>
    ${role in ROLES && html`<${Badge} tone=${ROLES[role][0]}>${ROLES[role][1]}<//>`}`;
  const columns = [
    draft.target && { title: "Use", cell: tick },
    { title: "Column", cell: named },
    { title: "Kind", cell: ({ kind }) => humanise(kind) },
    { title: "Values", kind: "hint", cell: values },
    percentColumn("Unknown", ({ unknown }) => unknown),
  ];
  return html`
    <${Card} title=${dataset.filename}
      about=${`${counted(profile.rows, "row")}, ${counted(profile.columns.length, "column")}`}
      actions=${html`<${Find} label="Find a column" onFind=${setFilter} />`}>
      ${children}
      ${!draft.target && html`<p class="notice">Choose the diagnosis column to check for leaks.</p>`}
      <${Notes} title="Left out of the model"
        notes=${leftOut.map(({ column, reason }) => html`<strong>${column}</strong>: ${reason}`)} />
      <${Notes} title="Cautions" notes=${(profile.cautions ?? []).map(({ message }) => message)} />
      <${Table} label="Columns" columns=${columns} rows=${found.slice(0, MAX_ROWS)} />
      ${found.length > MAX_ROWS &&
      html`<p class="hint">${number(found.length - MAX_ROWS)} more. Find them by name.</p>`}
    <//>`;
}

const Notes = ({ title, notes }) =>
  notes.length > 0 && html`
    <div class="notice warning" role="status">
      <h3>${title}</h3>
      <ul>${notes.map((note) => html`<li>${note}</li>`)}</ul>
    </div>`;

function values({ states, counts, range, reason }) {
  if (!states) return range ? rangeText(range) : reason;
  const first = states.slice(0, STATES_SHOWN).map((state, at) => `${state} (${number(counts[at])})`);
  const rest = states.length - first.length;
  return first.join(", ") + (rest ? ` and ${rest} more` : "");
}
