import { decimal } from "../format.js";
import { DialogButton } from "../parts/dialog.js";
import { useShowMore } from "../parts/show-more.js";
import { Badge, Card, Meter, percentColumn, Table } from "../parts/layout.js";
import { Empty } from "../parts/placeholders.js";
import { html } from "../ui.js";

const SHOWN = 8;
const CAPTIONS = {
  cohort: "How far each field is from the training cohort, from 0 to 1.",
  network: "How far each field is from what the network expects, from 0 to 1.",
  none: "This version has no reference to compare with.",
};

export const hasDrifted = ({ drift, unknown_drift }) => drift?.drifted || unknown_drift?.drifted;

export const TooFew = ({ of }) =>
  html`<${Empty} title=${`Too few ${of} yet`}>A figure is shown once it rests on 20.<//>`;

const COLUMNS = [
  { title: "Field", cell: (field) => html`<${States} ...${field} />` },
  { title: "Distance", cell: ({ drift }) => html`<${Distance} drift=${drift} />` },
  { title: "Verdict", cell: verdict },
  percentColumn("Unknown now", ({ unknown }) => unknown.live),
  percentColumn("In the reference", ({ unknown }) => unknown.reference),
];

export function Drift({ fields, reference }) {
  const [shown, toggle] = useShowMore(fields, SHOWN);
  return html`
    <${Card} title="Drift" about=${CAPTIONS[reference.kind]}>
      ${fields.length
        ? html`<${Table} label="Fields" columns=${COLUMNS} rows=${shown} />`
        : html`<${TooFew} of="patients" />`}
      ${toggle}
    <//>`;
}

const Distance = ({ drift }) => html`
  <span class=${drift?.drifted ? "distance drifted" : "distance"}>
    <${Meter} share=${drift?.distance ?? 0} />${decimal(drift?.distance, 2)}
  </span>`;

function verdict(field) {
  const noDrift = field.drift ? "No clear drift" : "Not judged";
  if (!hasDrifted(field)) return html`<span class="hint">${noDrift}</span>`;
  return html`
    ${field.drift?.drifted && html`<${Badge} tone="warning">Values drifted<//>`}
    ${field.unknown_drift?.drifted && html`<${Badge} tone="warning">Unknowns drifted<//>`}`;
}

const STATE_COLUMNS = [
  { title: "State", cell: ({ state }) => state },
  percentColumn("Now", ({ live }) => live),
  percentColumn("Reference", ({ reference }) => reference),
];

const States = ({ field, states }) => html`
  <${DialogButton} label=${field} variant="link" title=${field}>
    <${Table} label="States" columns=${STATE_COLUMNS} rows=${states} />
  <//>`;
