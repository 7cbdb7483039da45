import { v1 } from "../api.js";
import { may } from "../caller.js";
import { Aliases, Card, Facts, Heading } from "../parts/layout.js";
import { Loaded } from "../parts/placeholders.js";
import { StudyFile } from "../parts/study-file.js";
import { UpgradeNotice } from "../parts/upgrade.js";
import { resolve } from "../parts/version.js";
import { useReply } from "../replies.js";
import { href, refOf } from "../route.js";
import { html } from "../ui.js";
import { ExportNetwork } from "./files.js";
import { Promote } from "./promotion.js";
import { origin } from "./versions.js";

export function Report({ subject }) {
  const reply = useReply(() => resolve(subject), []);
  const [name, version] = [subject.split("@")[0], reply.data?.version];
  const ref = version ? refOf(version) : subject;
  const about = version && html`
    <${Aliases} names=${version.aliases} /> ${origin(version)}`;
  return html`
    <${Heading} title=${ref} back=${{ href: href("models", name), label: `Versions of ${name}` }}
      about=${about}>
      ${version && may("predict", "train") && html`
        <a class="button" href=${href("diagnose", ref)}>Try it</a>
        <a class="button" href=${href("network", ref)}>See the network</a>`}
      ${version && may("train") && html`
        ${version.provenance.study && html`<${StudyFile} study=${version.provenance.study} />`}
        <${ExportNetwork} version=${version} />
        <${Promote} version=${version} onChange=${reply.reload} primary />`}
    <//>
    <${UpgradeNotice} of=${version} />
    <${Loaded} reply=${reply}>${() => html`<${Validation} version=${version} />`}<//>`;
}

function Validation({ version }) {
  const validated = "auc" in version.scores;
  if (validated && may("train", "monitor")) {
    const address = `${v1`models/${refOf(version)}/report`}?format=html`;
    return html`
      <iframe class="report" title="Validation report" src=${address} />
      <p><a href=${address} target="_blank">Open the report by itself</a>, to print or save it.</p>`;
  }
  const about = validated
    ? "Reading the report takes the train or monitor role."
    : "This version was never validated on a cohort, so it has no report.";
  const facts = [
    ["Description", version.description ?? "–"],
    ["Diagnosis", version.target],
    ["Classes", version.classes.join(", ")],
  ];
  return html`<${Card} title="Summary" about=${about}><${Facts} facts=${facts} /><//>`;
}
