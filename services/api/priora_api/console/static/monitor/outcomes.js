// Live scores and calibration, and the comparison with the shadow.

import { counted, decimal, number, percent, SCORES } from "../format.js";
import { asOptions, Card, Estimate, Facts, Select, Table } from "../parts/layout.js";
import { Empty } from "../parts/placeholders.js";
import { html, useState } from "../ui.js";
import { TooFew } from "./drift.js";

/** `sets` are pairs of a title and its scores. */
function Scores({ label, sets }) {
  const columns = [
    { title: "Score", cell: (key) => SCORES[key] },
    ...sets.map(([title, scores]) => ({
      title,
      kind: "number",
      cell: (key) => html`<${Estimate} ...${scores?.[key]} />`,
    })),
  ];
  return html`<${Table} label=${label} columns=${columns} rows=${Object.keys(SCORES)} />`;
}

export function Outcomes({ outcomes: { cases, live, validated, calibration } }) {
  const [chosen, choose] = useState();
  const shown = calibration.find((each) => each.class === chosen) ?? calibration[0];
  const picker = calibration.length > 1 && html`
    <${Select} aria-label="Class" value=${shown.class} onPick=${choose}
      options=${asOptions(calibration.map((each) => each.class))} />`;
  return html`
    <${Card} title="Live calibration" actions=${picker}
      about=${`On ${counted(cases, "case")} with a known outcome`}>
      ${shown && html`<${Curve} name=${shown.class} ...${shown} />`}
      ${live
        ? html`<${Scores} label="Live scores" sets=${[["Live", live], ["In validation", validated]]} />`
        : html`<${TooFew} of="outcomes" />`}
    <//>`;
}

const [LEFT, BOTTOM, WIDTH, HEIGHT] = [56, 190, 400, 180];
const x = (share) => LEFT + WIDTH * share;
const y = (share) => BOTTOM - HEIGHT * share;

function Curve({ name, curve, slope, intercept }) {
  const describe = (point) =>
    `${percent(point.predicted)} predicted, ${percent(point.observed)} observed in ${point.cases} cases`;
  return html`
    <figure>
      <svg class="curve" viewBox="0 0 480 232" role="img" aria-label=${curve.map(describe).join(". ")}>
        ${[0, 0.25, 0.5, 0.75, 1].map((tick) => html`
          <path class="rule" d=${`M${x(0)} ${y(tick)}H${x(1)}`} />
          <text x=${LEFT - 6} y=${y(tick) + 4} text-anchor="end">${100 * tick}%</text>
          <text x=${x(tick)} y=${BOTTOM + 17} text-anchor="middle">${100 * tick}%</text>`)}
        <text x=${x(0.5)} y=${BOTTOM + 37} text-anchor="middle">Predicted probability of ${name}</text>
        <text transform=${`translate(11 ${y(0.5)}) rotate(-90)`} text-anchor="middle">Observed</text>
        <path class="ideal" d=${`M${x(0)} ${y(0)}L${x(1)} ${y(1)}`} />
        <polyline points=${curve.map((point) => [x(point.predicted), y(point.observed)]).join(" ")} />
        ${curve.map((point) => html`
          <circle cx=${x(point.predicted)} cy=${y(point.observed)} r="4">
            <title>${describe(point)}</title>
          </circle>`)}
      </svg>
      <figcaption class="hint">
        The dashed line is perfect calibration.
        ${slope && ` The slope is ${decimal(slope.value, 2)}, where 1 is perfect.`}
        ${intercept && ` The intercept is ${decimal(intercept.value, 2)}, where 0 is perfect.`}
      </figcaption>
    </figure>`;
}

export function Shadow({ version, shadow }) {
  return html`
    <${Card} title="Shadow against production">
      ${shadow
        ? html`<${Comparison} served=${version} ...${shadow} />`
        : html`<${Empty} title="No version is shadowing this one">Choose one under Models.<//>`}
    <//>`;
}

function Comparison({ served, version, patients, refused, agreement, distance, scores }) {
  const facts = [
    ["Shadow", `Version ${version}`],
    ["Patients", number(patients)],
    ["Refused by the shadow", number(refused)],
    ["Same diagnosis", percent(agreement)],
    ["Mean gap in probability", percent(distance)],
  ];
  const sets = scores && [
    [`Version ${served}`, scores.served],
    ["Shadow", scores.shadow],
    ["Difference", scores.difference],
  ];
  return html`
    <${Facts} facts=${facts} />
    ${sets ? html`<${Scores} label="Shadow's scores" sets=${sets} />` : html`<${TooFew} of="outcomes" />`}`;
}
