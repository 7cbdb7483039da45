// The next best tests, with the probability after each result.

import { decimal, number, percent, risk, unitName } from "../format.js";
import { useShowMore } from "../parts/show-more.js";
import { Card } from "../parts/layout.js";
import { quantile } from "../quantile.js";
import { html } from "../ui.js";

const SHOWN = 3;
const FEW_RESULTS = 4;

export function NextTests({ answer, properties, goTo }) {
  const [tests, name] = [answer.next_test.slice(0, SHOWN), answer.explanation.class];
  const about = tests.length
    ? `What would tell most, and the probability of “${name}” after each result.`
    : "No finding that is still unknown would change the answer.";
  return html`
    <${Card} title="Next best test" about=${about}>
      ${tests.map(({ field, information, cost, results }) => html`
        <div class="test" key=${field}>
          <button class="link" onClick=${() => goTo(field)}>${field}</button>
          <${Results} results=${results} name=${name} field=${properties?.[field] ?? {}} />
          <span class="hint">
            ${decimal(information)} bits${cost != null && `, cost ${number(cost)}`}
          </span>
        </div>`)}
    <//>`;
}

/** Of many results, only those with the lowest and highest probability show at first. */
function Results({ results, name, field }) {
  const [shown, toggle] = useShowMore(results, FEW_RESULTS);
  const isKnot = ({ value }) => "x-knots" in field && value !== field["x-blank"];
  const knots = results.filter(isKnot);
  const likely = knots.length ? withoutTails(knots) : results;
  const ranked = likely.toSorted((a, b) => a.probabilities[name] - b.probabilities[name]);
  const ends = results.filter((result) => result === ranked[0] || result === ranked.at(-1));
  const unit = unitName(field["x-unit"]);
  return html`
    <span>
      ${(shown.length < results.length ? ends : results).map((result) => html`
        <span class="badge"
          title=${`${isKnot(result) ? "A result near this" : "This result"} has a chance of ${percent(result.chance)}`}>
          if ${result.value}${isKnot(result) && unit && ` ${unit}`}: <strong>${risk(result.probabilities[name])}</strong>
        </span>`)}
      ${toggle}
    </span>`;
}

/** The outer knots are a cohort's extremes, which this patient is unlikely to have. */
function withoutTails(knots) {
  const [first, last] = [0.05, 0.95].map((level) => quantile(knots.map(({ chance }) => chance), level));
  return first < last ? knots.slice(first, last + 1) : knots;
}
