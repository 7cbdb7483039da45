// P(diagnosis) at each value of one finding, given the other findings.

import { post, v1 } from "../api.js";
import { plain, risk, unitName } from "../format.js";
import { Select } from "../parts/layout.js";
import { Loaded } from "../parts/placeholders.js";
import { useReply } from "../replies.js";
import { html, useState } from "../ui.js";

const [WIDTH, HEIGHT] = [228, 120];
const CEILINGS = [0.002, 0.01, 0.02, 0.04, 0.1, 0.2, 0.4, 1]; // round tops for the y axis

/** `partners` are the adjacent findings, and `split` is the one to split by at first. */
export function RiskCurve({ version, finding, partners, split, record, delay }) {
  const [by, setBy] = useState(split ?? "");
  const others = Object.fromEntries(record.filter(([name]) => name !== finding && name !== by));
  const asked = { finding, by: by || undefined, record: others };
  const ask = (signal) => post(v1`models/${version}/risk-curve`, asked, { signal });
  const reply = useReply(ask, [JSON.stringify(asked)], delay);
  const given = Object.keys(others).length ? "given the other findings entered" : `from ${by ? "these two findings" : "this finding"} alone`;
  const value = new Map(record).get(finding);
  return html`
    <section class="risk" aria-label="Risk curve" aria-busy=${reply.pending}>
      <div class="row spread">
        <h3>Risk curve</h3>
        ${partners.length > 0 && html`
          <${Select} aria-label="Split by" value=${by} onPick=${setBy}
            options=${[["", "Not split"], ...partners.map((name) => [name, `By ${name}`])]} />`}
      </div>
      <${Loaded} reply=${reply}>
        ${(curve) => html`<${Figure} curve=${curve} given=${given} value=${value} />`}
      <//>
    </section>`;
}

function Figure({ curve, given, value }) {
  const { values, plotted, by, axis } = curve;
  const series = curve.lines.flatMap((line) =>
    plotted.map((name) => ({ label: by ? `${by} = ${plain(line.given)}` : name, risks: line.probabilities[name] })));
  const ceiling = CEILINGS.find((top) => series.every(({ risks }) => risks.every((each) => each <= top))) ?? 1;
  const numbers = values.filter((each) => typeof each === "number");
  const far = axis ? [numbers[0], numbers.at(-1)].filter((end) => end < axis[0] || end > axis[1]) : [];
  const subject = plotted.length > 1 ? "each class" : `${curve.target} = ${plotted[0]}`;
  const states = values.slice(numbers.length).map((state, at) => html`
    <dt>if ${state}</dt>
    <dd>
      ${series.map(({ label, risks }, rank) => {
        const share = risks[numbers.length + at];
        return html`
          <i class="series${rank}" style=${{ backgroundSize: `${(100 * share) / ceiling}%` }} />
          <span title=${label}>${share === null ? "impossible" : risk(share)}</span>`;
      })}
    </dd>`);
  return html`
    <p class="hint">The probability of ${subject}, ${given}.</p>
    ${series.length > 1 && html`
      <div class="legend">
        ${series.map(({ label }, rank) => html`
          <span><svg class="series${rank}" width="22" height="6" aria-hidden="true"><path d="M0 3h22" /></svg>${label}</span>`)}
      </div>`}
    ${axis && html`<${Lines} ...${{ curve, series, numbers, ceiling, value }} />`}
    ${states.length > 0 && html`<dl tabindex="0" aria-label="Probability in each state">${states}</dl>`}
    <p class="hint">
      ${far.length > 0 && `Rare values, out to ${far.map(plain).join(" and ")}, are off the axis. `}
      This is no causal effect: changing the finding need not change the risk.
    </p>`;
}

function Lines({ curve: { finding, axis, unit }, series, numbers, ceiling, value }) {
  const [low, high] = axis;
  const toX = (number) => (WIDTH * (number - low)) / (high - low);
  const toY = (share) => HEIGHT * (1 - share / ceiling);
  const shown = (number) => number >= low && number <= high;
  const points = (risks) =>
    numbers.flatMap((number, at) => (shown(number) && risks[at] !== null ? `${toX(number)},${toY(risks[at])}` : []));
  const end = (risks, number) => `${risk(risks[numbers.indexOf(number)])} at ${plain(number)}`;
  const described = series.map(({ label, risks }) => `${label}: ${end(risks, low)}, ${end(risks, high)}`);
  return html`
    <svg class="lines" viewBox="-36 -8 ${WIDTH + 50} ${HEIGHT + 42}" role="img" aria-label=${described.join("; ")}>
      ${[0, ceiling / 2, ceiling].map((share) => html`
        <path class="rule" d="M0 ${toY(share)}h${WIDTH}" />
        <text x="-5" y=${toY(share) + 4} text-anchor="end">${plain(100 * share)}%</text>`)}
      ${ticks(low, high).map((tick) => html`
        <path class="rule" d="M${toX(tick)} 0v${HEIGHT + 3}" />
        <text x=${toX(tick)} y=${HEIGHT + 15}>${plain(tick)}</text>`)}
      <text x=${WIDTH / 2} y=${HEIGHT + 30}>${finding}${unit && ` (${unitName(unit)})`}</text>
      ${shown(Number(value)) && html`<path class="mark" d="M${toX(value)} 0v${HEIGHT}" />`}
      ${series.map(({ risks }, rank) => html`<polyline class="series${rank}" points=${points(risks).join(" ")} />`)}
    </svg>`;
}

function ticks(low, high) {
  const rough = (high - low) / 5;
  const step = [1, 2, 5, 10].map((times) => times * 10 ** Math.floor(Math.log10(rough))).find((each) => each >= rough);
  return Array.from({ length: 6 }, (_, at) => (Math.ceil(low / step) + at) * step).filter((tick) => tick <= high);
}
