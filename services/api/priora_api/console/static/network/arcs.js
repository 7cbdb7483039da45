import { html, useMemo } from "../ui.js";

const Arrow = ({ line, head, influence = 0.25, strength, variant }) => html`
  <g class=${variant}>
    <path class="line" d=${line} stroke-width=${1 + 4 * influence}
      stroke-dasharray=${(strength ?? 1) < 0.5 ? "7 6" : null} />
    <path d=${head} />
  </g>`;

const Plate = ({ box, caption, arrows }) => html`
  <rect x=${box.left} y=${box.top} width=${box.width} height=${box.height} rx="12" />
  <text x=${box.left + 12} y=${box.top + 22}>${caption}</text>
  ${arrows.map(Arrow)}`;

export function Arcs({ graph, selected }) {
  const near = (arc) => arc.parent === selected || arc.child === selected;
  const interacts = (arc) => graph.interactions && arc.parent !== graph.target;
  const variant = (arc) => (interacts(arc) ? "interaction" : near(arc) && !graph.subtype ? "near" : null);
  return useMemo(() => html`
    <svg class="arcs" width=${graph.width} height=${graph.height} aria-hidden="true">
      ${graph.plates.map(Plate)}
      ${graph.arcs.filter((arc) => arc.line).toSorted((a, b) => near(a) - near(b))
        .map((arc) => Arrow({ ...arc, variant: variant(arc) }))}
    </svg>`, [selected]);
}
