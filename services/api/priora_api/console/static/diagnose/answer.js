import { byShare, percent, risk } from "../format.js";
import { useShowMore } from "../parts/show-more.js";
import { Badge, Card } from "../parts/layout.js";
import { Prevalence } from "../parts/prevalence.js";
import { Empty, Loading, Alert } from "../parts/placeholders.js";
import { html } from "../ui.js";

const CLASSES_SHOWN = 6;

const at = (share) => `${100 * share}%`;

export function Answer({ version, reply, goTo, children }) {
  const { data, problem, reload } = reply;
  return html`
    <${Card} title="Diagnosis" about=${html`The possible values of <strong>${version.target}</strong>`}
      actions=${children}>
      <${Alert} problem=${problem} retry=${!problem?.fields?.length && reload} />
      ${data && html`<${Probabilities} answer=${data} />`}
      ${problem && html`
        <${Empty} title="There is no probability for these findings">
          ${problem.fields?.map((name) =>
            html`<button class="link" onClick=${() => goTo(name)}>Go to ${name}</button> `)}
        <//>`}
      ${!data && !problem && html`<${Loading}>Working it out<//>`}
    <//>`;
}

function Probabilities({ answer }) {
  const [classes, toggle] = useShowMore(byShare(answer.probabilities), CLASSES_SHOWN);
  const known = answer.explanation.findings.length > 0;
  const warnings = answer.warnings.filter(({ code }) => code !== "no_interval");
  return html`
    ${warnings.map(({ message }) => html`<p class="notice warning" role="status">${message}</p>`)}
    ${!known && html`<p class="hint">No finding is known, so these are the base rates.</p>`}
    ${known && answer.decision && html`<${Decision} decision=${answer.decision} />`}
    <p class="sr-only" role="status">Most probable: ${classes[0][0]}, ${risk(classes[0][1])}</p>
    <ol class="classes" aria-label="Probabilities">
      ${classes.map(([name, probability]) => html`
        <${Class} key=${name} name=${name} probability=${probability}
          interval=${answer.interval?.[name]} base=${answer.base_rate[name]} />`)}
    </ol>
    <div class="legend">
      <span><i class="base-rate" />Base rate</span>
      ${answer.interval
        ? html`<span><i class="whisker" />90% interval</span>`
        : html`<span>No interval: the network came without patient counts.</span>`}
      ${toggle}
    </div>
    <${Prevalence} shares=${answer.base_rate} />`;
}

const Class = ({ name, probability, interval, base }) => html`
  <li>
    <span><span class="name">${name}</span> <strong>${risk(probability)}</strong></span>
    <span class="hint">${interval && `${risk(interval.low)} to ${risk(interval.high)}`}</span>
    <span class="track">
      <span class="fill" style=${{ width: at(probability) }} />
      ${interval && html`
        <i class="whisker" style=${{ left: at(interval.low), width: at(interval.high - interval.low) }} />`}
      <i class="base-rate" style=${{ left: at(base) }} title=${`Base rate ${percent(base)}`} />
    </span>
  </li>`;

const Decision = ({ decision }) => html`
  <p class="decision">
    <${Badge} tone=${decision.outcome === "negative" ? "" : "warning"}>${decision.outcome}<//>
    for ${decision.class}, at the study's threshold of ${percent(decision.threshold)}
  </p>`;
