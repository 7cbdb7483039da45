import { decimal, percent } from "../format.js";
import { html } from "../ui.js";

export const Heading = ({ title, about, back, children }) => html`
  <div class="heading row spread">
    <div>
      ${back && html`<a class="back" href=${back.href}>‹ ${back.label}</a>`}
      <h1>${title}</h1>
      ${about && html`<p class="hint">${about}</p>`}
    </div>
    <div class="row">${children}</div>
  </div>`;

export const Card = ({ title, about, actions, children }) => html`
  <section class="card stack" aria-label=${title}>
    <div class="row spread">
      <div><h2>${title}</h2>${about && html`<p class="hint about">${about}</p>`}</div>
      ${actions && html`<div class="row">${actions}</div>`}
    </div>
    ${children}
  </section>`;

export const Labelled = ({ label, hint, children }) => html`
  <label class="labelled">${label}${children}${hint && html`<span class="hint">${hint}</span>`}</label>`;

/** `options` are pairs of a value and its label. */
export const Select = ({ options, onPick, ...rest }) => html`
  <select onChange=${(event) => onPick?.(event.currentTarget.value)} ...${rest}>
    ${options.map(([value, label]) => html`<option value=${value}>${label}</option>`)}
  </select>`;

export const asOptions = (names) => names.map((name) => [name, name]);

export const Find = ({ label, onFind, ...rest }) => html`
  <input type="search" aria-label=${label} placeholder=${label}
    onInput=${(event) => onFind(event.currentTarget.value)} ...${rest} />`;

export const Badge = ({ tone = "", children }) => html`<span class="badge ${tone}">${children}</span>`;

export const Aliases = ({ names }) =>
  names.map((name) => html`<${Badge} tone=${name === "production" ? "good" : ""}>${name}<//>`);

export const Meter = ({ share }) =>
  html`<span class="meter"><span style=${{ width: `${100 * share}%` }} /></span>`;

/** A column has a `title`, a `cell` that takes a row, and perhaps a `kind` to style it by. */
export function Table({ label, columns, rows }) {
  const shown = columns.filter(Boolean);
  return html`
    <div class="scroll" tabindex="0" role="group" aria-label=${label}>
      <table>
        <thead>
          <tr>${shown.map(({ title, kind }) => html`<th scope="col" class=${kind}>${title}</th>`)}</tr>
        </thead>
        <tbody>
          ${rows.map((row) => html`
            <tr>${shown.map(({ cell, kind }) => html`<td class=${kind}>${cell(row)}</td>`)}</tr>`)}
        </tbody>
      </table>
    </div>`;
}

export const percentColumn = (title, share) => ({ title, kind: "number", cell: (row) => percent(share(row)) });

/** `facts` are pairs of a term and its value. */
export const Facts = ({ facts }) => html`
  <dl class="facts">${facts.map(([term, value]) => html`<dt>${term}</dt><dd>${value}</dd>`)}</dl>`;

/** A score above its interval. */
export const Estimate = ({ value, low, high }) => html`
  ${decimal(value)}
  ${low != null && html`<div class="hint">${decimal(low)} to ${decimal(high)}</div>`}`;
