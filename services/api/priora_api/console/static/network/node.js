// A variable as a bar chart, whose bars are buttons.

import { percent } from "../format.js";
import { Meter } from "../parts/layout.js";
import { html, useMemo } from "../ui.js";
import { Histogram, Density } from "./distribution.js";

const MAX_BARS = 8; // as many as the layout leaves room for

/** Memoised, since a graph can have hundreds. */
export const Node = (props) =>
  useMemo(() => Box(props), [props.offscreen || props.posterior, props.finding, props.selected]);

function Box({ variable, selected, target, subtype, select, offscreen, ...bars }) {
  const { name, box, knots } = variable;
  const style = Object.fromEntries(Object.entries(box).map(([side, size]) => [side, `${size}px`]));
  const classes = { node: true, selected, target, subtype, observed: bars.finding };
  const Chart = subtype ? Histogram : knots.length > 0 && Density;
  const states = subtype ? [] : variable.states.slice(knots.length);
  const shown = states.length > MAX_BARS ? likeliest(states, bars, MAX_BARS - 1) : states;

  function open() {
    select(name);
    requestAnimationFrame(() => document.getElementById("value")?.focus());
  }

  return html`
    <div class=${Object.keys(classes).filter((each) => classes[each]).join(" ")} style=${style}
      role="group" aria-label=${name}>
      <button class="title" title=${name} onClick=${() => select(name)}>${name}</button>
      ${!offscreen && Chart && html`
        <button class="distribution" title=${subtype ? "See its states" : "Enter a value"} onClick=${open}>
          <${Chart} variable=${variable} ...${bars} />
        </button>`}
      ${!offscreen && html`<${Bars} variable=${variable} states=${shown} ...${bars} />`}
      ${!offscreen && shown !== states && html`
        <button class="state hint" onClick=${() => select(name)}>
          ${states.length - shown.length} more…
        </button>`}
    </div>`;
}

function likeliest(states, { posterior, finding }, count) {
  const weight = (state) => (state === finding ? 2 : (posterior?.[state] ?? 0));
  const kept = new Set(states.toSorted((a, b) => weight(b) - weight(a)).slice(0, count));
  return states.filter((state) => kept.has(state));
}

export function Bars({ variable, states = variable.states.slice(variable.knots.length), posterior, finding, enter }) {
  // Rounding can take a state to 1 while another is still possible.
  const ceiling = Object.values(posterior ?? {}).filter(Boolean).length > 1 ? 1 - 1e-9 : 1;
  const chosen = variable.states.includes(finding); // and not a number or a bound that was typed
  return states.map((state) => {
    const set = state === finding;
    const probability = chosen ? Number(set) : posterior && Math.min(posterior[state], ceiling);
    return html`
      <button key=${state} class="state" aria-pressed=${set} title=${state}
        onClick=${() => enter(variable.name, set ? "" : state)}>
        <span>${state}</span>
        <${Meter} share=${probability ?? 0} />
        <span>${set ? "✓ set" : percent(probability)}</span>
      </button>`;
  });
}
