// How far each finding moves the probability from its base rate.

import { percent, points, risk } from "../format.js";
import { useShowMore } from "../parts/show-more.js";
import { Card } from "../parts/layout.js";
import { html } from "../ui.js";

const SHOWN = 8;
const MIN_SCALE = 0.05; // so that a tiny effect does not fill the chart

export function Reasons({ explanation }) {
  const [shown, toggle] = useShowMore(explanation.findings, SHOWN);
  const { class: name, findings, base_rate: base, probability, exact } = explanation;
  if (!findings.length) return html`<${Card} title="Reasons" about="Enter a finding to see its effect." />`;
  const scale = Math.max(MIN_SCALE, ...findings.map(({ push }) => Math.abs(push)));
  const about = `The points by which each finding takes “${name}” from its base rate of
    ${percent(base)} to ${risk(probability)}.${exact ? "" : " Their shares are estimated."}`;
  return html`
    <${Card} title="Reasons" about=${about}>
      <ul class="reasons">
        ${shown.map(({ field, value, push }) => html`
          <li key=${field}>
            <span>${field} <span class="hint">${value}</span></span>
            <span class="axis">
              <span class=${push < 0 ? "against" : "for"}
                style=${{ width: `${(50 * Math.abs(push)) / scale}%` }} />
            </span>
            <strong>${points(push)}</strong>
          </li>`)}
      </ul>
      ${toggle}
    <//>`;
}
