// A form made from a version's record schema. Only the gateway validates the values.

import { matches, number, rangeText, unitName } from "../format.js";
import { asOptions, Card, Find, Select } from "../parts/layout.js";
import { Empty } from "../parts/placeholders.js";
import { html, useMemo } from "../ui.js";

const FEW_FIELDS = 12; // more get a search box
const FEW_STATES = 4;
const SHORT_STATES = 26; // letters in all, beyond which buttons would not fit on a line

const idOf = (name) => `field-${encodeURIComponent(name)}`;

export function revealField(name) {
  const field = document.getElementById(idOf(name));
  field?.scrollIntoView({ block: "center" });
  field?.querySelector("select, input:checked, input[type=text]").focus();
}

export function Form({ properties, findings, reply, locked, enter, newPatient, filter, setFilter, children }) {
  const fields = Object.entries(properties).filter(([, field]) => "x-states" in field);
  const shown = fields.filter(([name]) => matches(name, filter));
  const many = fields.length > FEW_FIELDS;
  const units = fields.some(([, field]) => field["x-unit"]);
  const faulty = reply.problem?.fields ?? [];
  const unknown = new Set(reply.pending ? [] : reply.data?.missing);
  return html`
    <${Card} title="Findings"
      about=${`${number(findings.size)} of ${number(fields.length)} entered. Each is optional.`}
      actions=${html`<button class=${locked ? "primary" : null} onClick=${newPatient}>New patient</button>`}>
      ${children}
      ${many && html`<${Find} label="Find a field" value=${filter} onFind=${setFilter} />`}
      <fieldset class=${`fields ${many ? "many" : ""} ${units ? "with-units" : ""}`} disabled=${locked}>
        ${shown.map(([name, field]) => html`
          <${Field} key=${name} name=${name} field=${field} enter=${enter} value=${findings.get(name) ?? ""}
            invalid=${faulty.includes(name)} unread=${findings.has(name) && unknown.has(name)} />`)}
        ${!shown.length && html`<${Empty} title="No field has such a name" />`}
      </fieldset>
    <//>`;
}

/** Memoised, to keep a long form quick. */
function Field({ name, field, value, invalid, unread, enter }) {
  return useMemo(() => {
    const [id, states] = [idOf(name), field["x-states"]];
    const few = states.length <= FEW_STATES && states.join("").length <= SHORT_STATES;
    const Control = !field.enum ? Measurement : few ? Buttons : Menu;
    const range = field["x-training-range"];
    const aria = { "aria-labelledby": `${id}/name`, "aria-invalid": invalid };
    // A comma is never guessed at: 1,200 is either 1.2 or 1200.
    const advice = !field.enum && value.includes(",") ? "Use a decimal point, and no comma" : "Check this value";
    return html`
      <div class=${value && !unread ? "field known" : "field"} id=${id}>
        <div>
          <span class="name" id=${`${id}/name`}>${name}</span>
          ${range && html`<span class="hint">Trained on ${rangeText(range)}</span>`}
          ${invalid && html`<span class="fault">${advice}</span>`}
          ${unread && html`<span class="fault">This value means unknown</span>`}
        </div>
        <${Control} ...${{ id, field, value, aria }} enter=${enter.bind(null, name)} />
      </div>`;
  }, [value, invalid, unread]);
}

const choices = (field) => [...asOptions(field["x-states"]), ["", "Unknown"]];

// No `inputmode`: a numeric keypad may lack the decimal point, `<` and minus.
const Measurement = ({ id, field, value, aria, enter }) => html`
  <div class="measurement">
    ${field["x-blank"] && html`
      <label class="blank">
        <input type="checkbox" checked=${value === field["x-blank"]}
          onChange=${(event) => enter(event.currentTarget.checked ? field["x-blank"] : "")} />
        ${field["x-blank"]}
      </label>`}
    <input type="text" autocomplete="off" placeholder="Unknown" value=${value}
      aria-describedby=${`${id}/unit`} ...${aria}
      onInput=${(event) => enter(event.currentTarget.value, true)} />
    <span class="hint" id=${`${id}/unit`}>${unitName(field["x-unit"])}</span>
  </div>`;

const Buttons = ({ id, field, value, aria, enter }) => html`
  <div class="choices" role="radiogroup" ...${aria}>
    ${choices(field).map(([state, label]) => html`
      <label>
        <input type="radio" name=${id} value=${state} checked=${state === value}
          onChange=${() => enter(state)} />
        ${label}
      </label>`)}
  </div>`;

const Menu = ({ field, value, aria, enter }) =>
  html`<${Select} options=${choices(field)} value=${value} onPick=${enter} ...${aria} />`;
