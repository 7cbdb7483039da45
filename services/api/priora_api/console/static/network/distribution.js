// Posteriors with too many states for a bar each: a measurement's knots, and the subtype.

import { plain, unitName } from "../format.js";
import { quantile } from "../quantile.js";
import { html } from "../ui.js";

const [WIDTH, HEIGHT] = [192, 30];
const NARROWEST = 8; // pixels: a thinner spike is clipped, or it would flatten the rest

const Outline = ({ children }) => html`
  <svg viewBox="0 0 ${WIDTH} ${HEIGHT}" preserveAspectRatio="none" aria-hidden="true">${children}</svg>`;

/** A density along the numeric axis, with the median and the middle 80%, or the value that was set. */
export function Density({ variable: { knots, states, axis, unit }, posterior, finding }) {
  const shares = knots.map((_, at) => posterior?.[states[at]] ?? 0);
  const toX = (value) => (WIDTH * (value - axis[0])) / (axis[1] - axis[0]);
  const points = knots
    .map((knot, at) => [toX(knot), shares[at], toX(knots[at + 1] ?? knot) - toX(knots[at - 1] ?? knot)])
    .filter((_, at) => knots[at] >= axis[0] && knots[at] <= axis[1]);
  const peak = Math.max(...points.map(([, share, width]) => share / Math.max(width, NARROWEST)));
  const outline = points.map(([x, share, width]) => `${x},${HEIGHT * Math.max(1 - share / width / peak, 0)}`);
  const mark = Math.min(Math.max(toX(Number(finding)), 1), WIDTH - 1);
  const [low, middle, high] = [0.1, 0.5, 0.9].map((level) => plain(knots[quantile(shares, level)]));
  return html`
    <${Outline}>
      ${mark >= 0
        ? html`<path class="mark" d="M${mark} 0V${HEIGHT}" />`
        : peak > 0 && html`<polygon points="0,${HEIGHT} ${outline.join(" ")} ${WIDTH},${HEIGHT}" />`}
    <//>
    <span class="ends"><span>${plain(axis[0])}</span><span>${unitName(unit)}</span><span>${plain(axis[1])}</span></span>
    <span class="summary">
      ${finding ? html`<strong>✓ ${finding}</strong>` : peak > 0 && `about ${middle} (${low} to ${high})`}
    </span>`;
}

export function Histogram({ variable: { states }, posterior, finding }) {
  const shares = states.map((state) => posterior?.[state] ?? 0);
  const [peak, step] = [Math.max(...shares), WIDTH / states.length];
  return html`
    <${Outline}>
      ${peak > 0 && shares.map((share, at) => html`
        <rect x=${at * step + 1} y=${HEIGHT * (1 - share / peak)} width=${step - 2} height=${HEIGHT} />`)}
    <//>
    <span class="ends"><span>1</span><span>${states.length}</span></span>
    <span class="summary">${finding ? html`<strong>✓ ${finding}</strong>` : "Never observed"}</span>`;
}
