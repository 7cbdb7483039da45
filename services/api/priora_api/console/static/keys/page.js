import { all, post, send, v1 } from "../api.js";
import { caller } from "../caller.js";
import { dateTime } from "../format.js";
import { DialogButton } from "../parts/dialog.js";
import { Badge, Heading, Labelled, Table } from "../parts/layout.js";
import { Loaded } from "../parts/placeholders.js";
import { useReply } from "../replies.js";
import { html, useState } from "../ui.js";

const ROLES = {
  predict: "Diagnose patients, record cases and add their outcomes",
  train: "Upload tables, train, import and promote through the gates",
  monitor: "Read reports, metrics and predictions without patients' values",
  admin: "All of these, manage keys, and override the gates",
};

export function Page() {
  const reply = useReply(() => all(v1`keys`), []);
  const [made, setMade] = useState();
  async function create({ name, site }, values) {
    const roles = values.getAll("roles");
    if (!roles.length) throw Error("Choose at least one role.");
    setMade(await post(v1`keys`, { name, roles, site: site || null }));
    reply.reload();
  }
  const named = ({ name }) =>
    html`<strong>${name}</strong> ${name === caller.name && html`<${Badge} tone="good">You<//>`}`;
  const state = (key) =>
    key.revoked_at
      ? html`<span class="hint">Revoked ${dateTime(key.revoked_at)}</span>`
      : html`<${Revoke} key=${key.name} name=${key.name} onChange=${reply.reload} />`;
  const columns = [
    { title: "Name", cell: named },
    { title: "Roles", cell: ({ roles }) => roles.map((role) => html`<${Badge}>${role}<//>`) },
    { title: "Site", cell: ({ site }) => site ?? "–" },
    { title: "Created", cell: (key) => dateTime(key.created_at) },
    { title: "Access", kind: "number", cell: state },
  ];
  return html`
    <${Heading} title="Keys"
      about="Give each person or system a key of its own, with the fewest roles that will do.">
      <${NewKey} create=${create} />
    <//>
    ${made && html`<${Secret} made=${made} onDone=${() => setMade()} />`}
    <${Loaded} reply=${reply}>
      ${(keys) => html`<div class="card"><${Table} label="Keys" columns=${columns} rows=${keys} /></div>`}
    <//>`;
}

const NewKey = ({ create }) => html`
  <${DialogButton} label="New key" variant="primary" title="New key" confirm="Create" act=${create}>
    <${Labelled} label="Name"><input name="name" required maxlength="63" /><//>
    <fieldset>
      <legend>Roles</legend>
      ${Object.entries(ROLES).map(([role, about]) => html`
        <label class="tick">
          <input type="checkbox" name="roles" value=${role} />
          <span>${role} <span class="hint">${about}</span></span>
        </label>`)}
    </fieldset>
    <${Labelled} label="Site (optional)" hint="A site's keys share its cases and its prevalence.">
      <input name="site" maxlength="63" />
    <//>
  <//>`;

const Secret = ({ made, onDone }) => html`
  <div class="notice good stack" role="status">
    <p>Copy the key for <strong>${made.name}</strong> now. It cannot be shown again.</p>
    <div class="row">
      <input class="secret" readonly aria-label="The new key" value=${made.key}
        onFocus=${(event) => event.currentTarget.select()} />
      ${navigator.clipboard &&
      html`<button onClick=${() => navigator.clipboard.writeText(made.key)}>Copy</button>`}
      <button onClick=${onDone}>Done</button>
    </div>
  </div>`;

const Revoke = ({ name, onChange }) => html`
  <${DialogButton} label="Revoke" title=${`Revoke ${name}`} confirm="Revoke"
    act=${() => send("DELETE", v1`keys/${name}`).then(onChange)}>
    <p>The key stops working at once, and its sessions end. This cannot be undone.</p>
    ${name === caller.name &&
    html`<p class="notice warning">This is your own key. Make sure that you have another admin key.</p>`}
  <//>`;
