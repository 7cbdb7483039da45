import { get, post, v1 } from "../api.js";
import { may } from "../caller.js";
import { useFindings } from "../parts/findings.js";
import { Loaded } from "../parts/placeholders.js";
import { VersionPage } from "../parts/version.js";
import { useReply } from "../replies.js";
import { refOf } from "../route.js";
import { html, useState } from "../ui.js";
import { Answer } from "./answer.js";
import { Form, revealField } from "./form.js";
import { NextTests } from "./next-tests.js";
import { Reasons } from "./reasons.js";
import { RecordCase, Recorded } from "./record.js";

const EXTRAS = ["interval", "explanation", "next_test"];

export const Page = ({ subject }) => html`
  <${VersionPage} page="diagnose" title="Diagnose" subject=${subject}
    about="Enter what is known. Nothing is stored until you record the case.">
    ${(version, restart) => html`<${Consultation} version=${version} restart=${restart} />`}
  <//>`;

function Consultation({ version, restart }) {
  const ref = refOf(version);
  const schema = useReply(() => get(v1`models/${ref}/schema`), []);
  const { findings, delay, enter } = useFindings();
  const [filter, setFilter] = useState("");
  const [recorded, setRecorded] = useState();
  const asked = { record: Object.fromEntries(findings), include: EXTRAS };
  const explore = (signal) => post(v1`models/${ref}/explore`, asked, { signal });
  const explored = useReply(explore, [findings], delay);
  // A recorded case shows the answer that was stored, and is locked against the next patient's entries.
  const stored = recorded?.findings === findings;
  const locked = stored && !recorded.amending;
  const reply = stored ? { data: recorded.answer, pending: false } : explored;
  const answer = reply.data;

  function goTo(name) {
    setFilter("");
    requestAnimationFrame(() => revealField(name));
  }

  function newPatient(event) {
    event.currentTarget.closest("main").focus();
    restart();
  }

  return html`
    <div class="consultation">
      <${Loaded} reply=${schema}>
        ${({ properties }) => html`
          <${Form} ...${{ properties, findings, reply, locked, enter, newPatient, filter, setFilter }}>
            ${recorded && html`
              <${Recorded} subject=${recorded.subject} locked=${locked}
                amend=${() => setRecorded({ ...recorded, amending: true })} />`}
          <//>`}
      <//>
      <div class="results stack" aria-busy=${reply.pending}>
        <${Answer} version=${version} reply=${reply} goTo=${goTo}>
          ${may("predict") && html`
            <${RecordCase} ...${{ version, findings, asked }} subject=${recorded?.subject}
              ready=${answer && !reply.pending && !stored} onRecorded=${setRecorded} />`}
        <//>
        ${answer && html`
          <${Reasons} explanation=${answer.explanation} />
          <${NextTests} answer=${answer} properties=${schema.data?.properties} goTo=${goTo} />`}
      </div>
    </div>`;
}
