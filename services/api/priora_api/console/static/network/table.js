// A conditional probability table, for one subtype at a time if that is a parent.

import { get, v1 } from "../api.js";
import { percent } from "../format.js";
import { asOptions, Labelled, Select, Table } from "../parts/layout.js";
import { usePages } from "../parts/pager.js";
import { Loaded } from "../parts/placeholders.js";
import { html, useState } from "../ui.js";

const likeliest = ({ variable: { states }, posterior }) =>
  states.toSorted((a, b) => posterior?.[b] - posterior?.[a])[0];

export function ProbabilityTable({ version, variable, subtype }) {
  const [state, setState] = useState(subtype && likeliest(subtype));
  const query = { variable: variable.name, subtype: state, limit: 50 };
  const reply = usePages((after) => get(v1`models/${version}/network/table`, { ...query, after }), [state]);
  const columns = [
    ...variable.parents.map((title, at) =>
      title !== subtype?.variable.name && { title, kind: "given", cell: (row) => row.given[at] }),
    ...variable.states.map((title, at) => ({
      title,
      kind: "number",
      cell: (row) => percent(row.probabilities[at]),
    })),
  ];
  return html`
    <p class="hint">
      The probability of each state${variable.parents.length > 0 && ", given the parents"}.
      ${variable.knots.length > 0 && " A value between two knots is shared between them."}
    </p>
    ${subtype && html`
      <div class="row">
        <${Labelled} label="Subtype">
          <${Select} options=${asOptions(subtype.variable.states)} value=${state} onPick=${setState} />
        <//>
      </div>`}
    <${Loaded} reply=${reply}>
      ${({ items }) => html`<${Table} label="Probabilities" columns=${columns} rows=${items} />`}
    <//>
    ${reply.pager}`;
}
