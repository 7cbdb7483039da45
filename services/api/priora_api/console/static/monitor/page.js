import { get, v1 } from "../api.js";
import { may } from "../caller.js";
import { Select } from "../parts/layout.js";
import { Loaded } from "../parts/placeholders.js";
import { VersionPage } from "../parts/version.js";
import { useReply } from "../replies.js";
import { refOf } from "../route.js";
import { html, useState } from "../ui.js";
import { Drift } from "./drift.js";
import { Outcomes, Shadow } from "./outcomes.js";
import { Predictions } from "./predictions.js";
import { Classes, Tiles, Traffic } from "./traffic.js";

const WINDOWS = [[1, "Last 24 hours"], [7, "Last 7 days"], [30, "Last 30 days"], [90, "Last 90 days"]];

export function Page({ subject }) {
  const [days, setDays] = useState(30);
  const mayMonitor = may("monitor", "train");
  const period = html`<${Select} aria-label="Period" options=${WINDOWS} value=${days} onPick=${setDays} />`;
  return html`
    <${VersionPage} page="monitor" title="Monitor" subject=${subject} controls=${mayMonitor && period}
      about="How a version is faring on real patients.">
      ${(version) => html`
        ${mayMonitor && html`<${Figures} key=${days} version=${refOf(version)} days=${days} />`}
        ${may("monitor", "predict") && html`<${Predictions} version=${version} />`}`}
    <//>`;
}

function Figures({ version, days }) {
  const reply = useReply(() => get(v1`models/${version}/monitor`, { days }), []);
  return html`
    <${Loaded} reply=${reply}>
      ${(figures) => html`
        <${Tiles} ...${figures} />
        <div class="pair"><${Traffic} ...${figures} /><${Classes} ...${figures} /></div>
        <${Drift} ...${figures} />
        <div class="pair"><${Outcomes} ...${figures} /><${Shadow} ...${figures} /></div>`}
    <//>`;
}
