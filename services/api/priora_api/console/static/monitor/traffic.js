// Prediction counts, and the mix of diagnoses.

import { counted, decimal, dateTime, number } from "../format.js";
import { Card, percentColumn, Table } from "../parts/layout.js";
import { Empty } from "../parts/placeholders.js";
import { html } from "../ui.js";
import { hasDrifted, TooFew } from "./drift.js";

const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone: "UTC" });
const total = ({ periods }) => periods.reduce((sum, period) => sum + period.predictions, 0);

export function Tiles({ traffic, fields, outcomes }) {
  const drifted = fields.filter(hasDrifted).length;
  const tiles = [
    ["Predictions, all versions", number(total(traffic))],
    ["Fields that drifted", fields.length ? `${drifted} of ${fields.length}` : "–"],
    ["Known outcomes", number(outcomes.cases)],
    ["Live AUC", decimal(outcomes.live?.auc?.value)],
  ];
  return html`
    <dl class="tiles grid">
      ${tiles.map(([term, value]) => html`
        <div class="card"><dt class="hint">${term}</dt><dd>${value}</dd></div>`)}
    </dl>`;
}

export function Traffic({ traffic }) {
  const { periods, step_seconds: step } = traffic;
  const hourly = step === 3600;
  const when = ({ start }) => (hourly ? dateTime(start) : DAY.format(new Date(start)));
  const peak = periods.reduce((most, each) => (each.predictions > most.predictions ? each : most));
  const summary = `The most was ${counted(peak.predictions, "prediction")}, ${when(peak)}.`;
  return html`
    <${Card} title="Traffic" about=${`Predictions by every version, in each ${hourly ? "hour" : "day (UTC)"}`}>
      ${peak.predictions
        ? html`
          <div class="columns" role="img" aria-label=${summary}>
            <span class="peak hint">${number(peak.predictions)}</span>
            ${periods.map((period) => html`
              <i title=${`${when(period)}: ${number(period.predictions)}`}
                style=${{ height: `${(100 * period.predictions) / peak.predictions}%` }} />`)}
            <span class="first hint">${when(periods[0])}</span>
            <span class="last hint">${when(periods.at(-1))}</span>
          </div>`
        : html`<${Empty} title="No predictions in this period">Recorded cases will show here.<//>`}
    <//>`;
}

export function Classes({ classes }) {
  const columns = [
    { title: "Class", cell: (row) => row.class },
    percentColumn("Most probable", (row) => row.predicted),
    percentColumn("Mean probability", (row) => row.expected),
    percentColumn("Reference", (row) => row.reference),
  ];
  return html`
    <${Card} title="Diagnoses"
      about="With an unchanged case mix, the mean probability stays near the reference.">
      ${classes.shares?.some(({ expected }) => expected != null)
        ? html`<${Table} label="Shares of the classes" columns=${columns} rows=${classes.shares} />`
        : html`<${TooFew} of="patients" />`}
    <//>`;
}
