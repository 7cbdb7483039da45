import { idempotencyKey, post, v1 } from "../api.js";
import { counted } from "../format.js";
import { DialogButton } from "../parts/dialog.js";
import { Facts, Labelled } from "../parts/layout.js";
import { refOf } from "../route.js";
import { html, useEffect, useMemo, useRef } from "../ui.js";

export function RecordCase({ version, findings, asked, subject, ready, onRecorded }) {
  // One idempotency key for each patient reference, so that a retry stores nothing twice.
  const keys = useMemo(() => new Map(), [findings]);

  async function record(values) {
    const subject = values.subject.trim() || null;
    if (!keys.has(subject)) keys.set(subject, idempotencyKey());
    const path = v1`models/${refOf(version)}/predict`;
    const answer = await post(path, { ...asked, subject }, { key: keys.get(subject) });
    onRecorded({ findings, subject, answer });
  }

  return html`
    <${DialogButton} label="Record case" variant="primary" title="Record this case" confirm="Record"
      disabled=${!ready || !findings.size} act=${record}>
      <${Labelled} label="Patient reference (optional)"
        hint="Your own name for the patient, by which to find the case and add its outcome.">
        <input name="subject" maxlength="200" defaultValue=${subject ?? ""} />
      <//>
      <p>This stores the answer of ${refOf(version)} and ${counted(findings.size, "finding")}:</p>
      <${Facts} facts=${[...findings]} />
    <//>`;
}

/** Says whose findings are on the form. It takes the focus, as the button that had it is disabled. */
export function Recorded({ subject, locked, amend }) {
  const notice = useRef();
  useEffect(() => notice.current.focus(), [locked]);
  const whose = subject && html` for <strong>${subject}</strong>`;
  return html`
    <div class=${`notice row spread ${locked ? "good" : "warning"}`} role="status" tabindex="-1" ref=${notice}>
      ${locked
        ? html`<p>Recorded${whose}.</p><button onClick=${amend}>Amend</button>`
        : html`<p>You are amending the case${whose}. For anyone else, press New patient.</p>`}
    </div>`;
}
