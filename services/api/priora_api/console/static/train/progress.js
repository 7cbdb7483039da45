import { post, v1 } from "../api.js";
import { dateTime } from "../format.js";
import { isUnderWay, useJob } from "../parts/job.js";
import { Card, Heading } from "../parts/layout.js";
import { Loaded, Alert } from "../parts/placeholders.js";
import { StudyFile } from "../parts/study-file.js";
import { useAction } from "../replies.js";
import { href, refOf } from "../route.js";
import { html, useEffect } from "../ui.js";

const STATE_TEXTS = {
  queued: "Waiting for a trainer…",
  running: "Fitting and validating… You can leave this page, and the job will go on.",
  succeeded: "Done.",
  failed: "The job failed.",
  cancelled: "The job was cancelled, and published nothing.",
};

export function Progress({ id }) {
  const reply = useJob(id);
  const cancel = useAction(() => post(v1`jobs/${id}/cancel`).then(reply.reload));
  useEffect(() => {
    const job = reply.data;
    if (job?.state === "succeeded" && job.version) location.replace(href("models", refOf(job)));
  }, [reply.data]);
  const actions = (job) => html`
    ${job.request.study && html`<${StudyFile} study=${job.request.study} />`}
    ${isUnderWay(job) && html`<button onClick=${cancel.run}>Cancel training</button>`}`;
  return html`
    <${Heading} title="Training" back=${{ href: href("train"), label: "Train" }} />
    <${Loaded} reply=${reply}>
      ${(job) => html`
        <${Card} title=${job.model} actions=${actions(job)}
          about=${`Submitted by ${job.created_by}, ${dateTime(job.created_at)}`}>
          ${isUnderWay(job) && html`<progress aria-label="Progress" value=${job.progress} />`}
          <p role="status">${STATE_TEXTS[job.state]}</p>
          <${Alert} problem=${job.error ? Error(job.error) : cancel.problem} />
        <//>`}
    <//>`;
}
