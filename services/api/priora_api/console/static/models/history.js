import { get, v1 } from "../api.js";
import { dateTime, humanise } from "../format.js";
import { Card, Table } from "../parts/layout.js";
import { usePages } from "../parts/pager.js";
import { Empty, Loaded } from "../parts/placeholders.js";
import { html } from "../ui.js";

const EVENT_TEXTS = {
  "alias.moved": ({ alias, version }) => `${humanise(alias)} moved to version ${version}`,
  "alias.rolled_back": ({ version, previous }) => `Rolled back from version ${previous} to ${version}`,
  "alias.removed": ({ alias, previous }) => `${humanise(alias)} removed from version ${previous}`,
  "alias.refused": ({ version }) => `The gates refused version ${version}`,
};

const describe = ({ action, detail }) => html`
  ${EVENT_TEXTS[action]?.(detail) ?? humanise(action)}
  <div class="hint">${detail.override ? `Override: ${detail.override}` : detail.reason}</div>`;

const COLUMNS = [
  { title: "Change", cell: describe },
  { title: "By", cell: ({ actor }) => actor },
  { title: "When", cell: ({ at }) => dateTime(at) },
];

/** Reloads whenever `versions` does. */
export function History({ name, versions }) {
  const query = { model: name, action: "alias.", limit: 10 };
  const reply = usePages((after) => get(v1`events`, { ...query, after }), [versions]);
  return html`
    <${Card} title="History">
      <${Loaded} reply=${reply}>
        ${({ items }) =>
          items.length
            ? html`<${Table} label="Changes" columns=${COLUMNS} rows=${items} />`
            : html`<${Empty} title="No version has been promoted yet" />`}
      <//>
      ${reply.pager}
    <//>`;
}
