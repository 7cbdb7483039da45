// Searches stored predictions, and records their outcomes.

import { get, post, v1, withoutBlanks } from "../api.js";
import { may } from "../caller.js";
import { dateTime, percent, risk } from "../format.js";
import { DialogButton } from "../parts/dialog.js";
import { asOptions, Card, Facts, Labelled, Select, Table } from "../parts/layout.js";
import { usePages } from "../parts/pager.js";
import { Empty, Loaded } from "../parts/placeholders.js";
import { formHandler } from "../replies.js";
import { refOf } from "../route.js";
import { html, useState } from "../ui.js";

const LABELLED = [["", "Any"], ["true", "Known"], ["false", "Not yet known"]];

const topClass = ({ prediction, probabilities }) => `${prediction}, ${risk(probabilities[prediction])}`;

/** A patient's reference travels in a body, because URLs end up in logs. */
function search({ subject, since, until, ...criteria }) {
  const at = (day, time) => day && new Date(`${day}T${time}`).toISOString();
  const period = { since: at(since, "00:00"), until: at(until, "23:59:59.999") };
  const asked = withoutBlanks({ ...criteria, ...period, subject: subject?.trim() });
  return asked.subject ? post(v1`predictions/search`, asked) : get(v1`predictions`, asked);
}

export function Predictions({ version: { model } }) {
  const [criteria, setCriteria] = useState({});
  const ask = async (after) => ({ ...(await search({ ...criteria, model, after, limit: 10 })), criteria });
  const reply = usePages(ask, [criteria]);
  // Stale rows are hidden, or one patient's cases would show under another's reference.
  const searching = reply.pending && reply.data?.criteria !== criteria;
  const open = (stored) =>
    html`<${Case} key=${stored.id} stored=${stored} onChange=${reply.reload} />`;
  const columns = [
    { title: "When", cell: (stored) => dateTime(stored.created_at) },
    may("predict") && { title: "Patient", cell: ({ subject }) => subject ?? "–" },
    { title: "Version", cell: ({ version }) => version },
    { title: "Answer", cell: topClass },
    { title: "Outcome", cell: ({ outcome }) => outcome ?? "–" },
    { title: "Case", kind: "number", cell: open },
  ];
  return html`
    <${Card} title="Stored predictions" about=${`From every version of ${model}, the newest first`}>
      <form class="filters" role="search" autocomplete="off" onSubmit=${formHandler(setCriteria)}>
        ${may("predict") && html`<${Labelled} label="Patient reference"><input name="subject" /><//>`}
        <${Labelled} label="Outcome"><${Select} name="labelled" options=${LABELLED} /><//>
        <${Labelled} label="From"><input name="since" type="date" /><//>
        <${Labelled} label="To"><input name="until" type="date" /><//>
        <button aria-busy=${reply.pending}>Search</button>
      </form>
      <${Loaded} reply=${searching ? {} : reply}>
        ${({ items }) =>
          items.length
            ? html`<${Table} label="Predictions" columns=${columns} rows=${items} />`
            : html`<${Empty} title="No stored prediction matches" />`}
      <//>
      ${reply.pager}
    <//>`;
}

function Case({ stored, onChange }) {
  const own = "record" in stored; // a monitor's key is not shown patients' values
  const save = (values) => post(v1`predictions/${stored.id}/outcome`, values).then(onChange);
  const about = [
    ["Answered by", refOf(stored)],
    ["Asked by", `${stored.caller}, ${dateTime(stored.created_at)}`],
    ["Id", stored.id],
    stored.options?.classifier && ["Classifier", stored.options.classifier],
    stored.decision && ["Decision", `${stored.decision.outcome} for ${stored.decision.class}`],
    ["Outcome", stored.outcome ?? "Not yet known"],
  ].filter(Boolean);
  const classes = Object.keys(stored.probabilities);
  const answer = classes.map((name) => [name, html`
    ${risk(stored.probabilities[name])}
    ${stored.base_rate && html` <span class="hint">from a base rate of ${percent(stored.base_rate[name])}</span>`}`]);
  const findings = Object.entries(stored.record ?? {})
    .map(([name, value]) => [name, `${value ?? "Unknown"}`]);
  return html`
    <${DialogButton} label="Open" variant="link" title=${stored.subject ?? "Stored prediction"}
      confirm=${own && "Save outcome"} act=${save}>
      <${Facts} facts=${about} />
      <div><h3>Probabilities</h3><${Facts} facts=${answer} /></div>
      ${stored.warnings?.map(({ message }) => html`<p class="notice warning">${message}</p>`)}
      ${own && html`
        <div><h3>Findings</h3><${Facts} facts=${findings} /></div>
        <${Labelled} label="Confirmed outcome">
          <${Select} name="outcome" required options=${[["", "Choose…"], ...asOptions(classes)]} />
        <//>`}
    <//>`;
}
