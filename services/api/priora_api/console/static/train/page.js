import { get, v1 } from "../api.js";
import { dateTime, percent, humanise } from "../format.js";
import { isUnderWay } from "../parts/job.js";
import { Badge, Card, Heading, Table } from "../parts/layout.js";
import { Empty, Loaded } from "../parts/placeholders.js";
import { usePolling, useReply } from "../replies.js";
import { href, refOf } from "../route.js";
import { html, useState } from "../ui.js";
import { Progress } from "./progress.js";
import { Study } from "./study.js";
import { Upload } from "./upload.js";

const TONES = { succeeded: "good", failed: "bad" };

export const Page = ({ subject }) =>
  subject ? html`<${Progress} key=${subject} id=${subject} />` : html`<${Start} />`;

function Start() {
  const [upload, setUpload] = useState();
  return html`
    <${Heading} title="Train" about="Learn a model from a table with one row for each patient.">
      ${upload && html`<button onClick=${() => setUpload()}>Choose another file</button>`}
    <//>
    ${upload ? html`<${Study} ...${upload} />` : html`<${Upload} onDone=${setUpload} /><${Jobs} />`}`;
}

function Jobs() {
  const reply = useReply(() => get(v1`jobs`, { kind: "train", limit: 10 }), []);
  usePolling(reply, reply.data?.items.some(isUnderWay), 2000);
  const link = (job) =>
    job.state === "succeeded"
      ? html`<a href=${href("models", refOf(job))}>${refOf(job)}</a>`
      : html`<a href=${href("train", job.id)}>${job.model}</a>`;
  const state = (job) => html`
    <${Badge} tone=${TONES[job.state]}>${humanise(job.state)}<//>
    ${job.state === "running" && percent(job.progress)}`;
  const columns = [
    { title: "Model", cell: link },
    { title: "State", cell: state },
    { title: "Submitted", cell: (job) => dateTime(job.created_at) },
    { title: "By", cell: (job) => job.created_by },
  ];
  return html`
    <${Card} title="Recent training">
      <${Loaded} reply=${reply}>
        ${({ items }) =>
          items.length
            ? html`<${Table} label="Jobs" columns=${columns} rows=${items} />`
            : html`<${Empty} title="Nothing has been trained yet" />`}
      <//>
    <//>`;
}
