// Moves the `production` and `shadow` aliases.

import { idempotencyKey, post, send, v1 } from "../api.js";
import { may } from "../caller.js";
import { Dialog, DialogButton } from "../parts/dialog.js";
import { isUnderWay, useJob } from "../parts/job.js";
import { Badge, Labelled } from "../parts/layout.js";
import { Loading, Alert } from "../parts/placeholders.js";
import { refOf } from "../route.js";
import { html, useMemo, useState } from "../ui.js";

const GATES = {
  base_rate: "Better than the base rate",
  no_worse: "No worse than production",
  accepts_traffic: "Accepts recent records",
};

export function Promote({ version, primary, onChange }) {
  const [open, setOpen] = useState(false);
  function close() {
    setOpen(false);
    onChange();
  }
  return html`
    ${!version.aliases.includes("production") &&
    html`<button class=${primary ? "primary" : null} onClick=${() => setOpen(true)}>Promote</button>`}
    ${open && html`<${Promotion} version=${refOf(version)} onClose=${close} />`}`;
}

function Promotion({ version, onClose }) {
  const [id, setId] = useState();
  const reply = useJob(id);
  const job = id && reply.data?.id === id ? reply.data : undefined;
  const { promoted, gates = [] } = job?.promotion ?? {};
  const overridable = promoted === false && may("admin");
  const confirm = !id ? "Promote" : overridable && "Override and promote";
  const submit = async (values) => setId((await post(v1`models/${version}/promote`, values)).id);
  return html`
    <${Dialog} title=${`Promote ${version}`} confirm=${confirm} act=${submit} stay onClose=${onClose}>
      ${!id && html`<p>If it passes the gates, it answers every request for production from now on.</p>`}
      ${id && !reply.problem && (!job || isUnderWay(job)) && html`<${Loading}>Checking the gates<//>`}
      <${Alert} problem=${reply.problem} retry=${reply.reload} />
      ${job && !isUnderWay(job) && html`
        <p class=${promoted ? "notice good" : "notice bad"} role="status">
          ${promoted ? `${version} is in production.` : `${version} was not promoted.`}
          ${!gates.length && ` ${job.error ?? ""}`}
        </p>`}
      ${gates.map(({ gate, passed, detail }) => html`
        <div>
          <h3>
            <${Badge} tone=${passed ? "good" : "bad"}>${passed ? "Passed" : "Failed"}<//>
            ${GATES[gate]}
          </h3>
          <p>${detail}</p>
        </div>`)}
      ${overridable && html`
        <${Labelled} label="Reason to override" hint="It is kept in the model's history, under your key.">
          <input name="override" required maxlength="200" pattern=".*\\S.*" />
        <//>`}
    <//>`;
}

export function RollBack({ version, onChange }) {
  const key = useMemo(idempotencyKey, [version]); // a retry must not go two versions back
  return html`
    <${DialogButton} label="Roll back" title=${`Roll back ${version.model}`} confirm="Roll back"
      act=${() => post(v1`models/${version.model}/rollback`, {}, { key }).then(onChange)}>
      <p>Version ${version.version} leaves production, and the one that served before it returns.</p>
    <//>`;
}

export function Shadow({ version, onChange }) {
  const shadowing = version.aliases.includes("shadow");
  if (!shadowing && version.aliases.includes("production")) return null;
  const label = shadowing ? "Stop shadowing" : "Shadow";
  const path = v1`models/${version.model}/aliases/shadow`;
  const move = () =>
    shadowing ? send("DELETE", path) : send("PUT", path, { json: { version: version.version } });
  return html`
    <${DialogButton} label=${label} title=${`${label} with ${refOf(version)}`} confirm=${label}
      act=${() => move().then(onChange)}>
      <p>A shadow answers production's requests too. Its answers are stored for comparison under
        Monitor, and no caller gets them.</p>
    <//>`;
}
