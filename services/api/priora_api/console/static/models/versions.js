import { all, v1 } from "../api.js";
import { may } from "../caller.js";
import { counted, dateTime, SCORES } from "../format.js";
import { Aliases, Card, Estimate, Heading, Table } from "../parts/layout.js";
import { Loaded } from "../parts/placeholders.js";
import { UpgradeBadge, UpgradeNotice } from "../parts/upgrade.js";
import { useReply } from "../replies.js";
import { href, refOf } from "../route.js";
import { html } from "../ui.js";
import { ImportNetwork } from "./files.js";
import { History } from "./history.js";
import { Promote, RollBack, Shadow } from "./promotion.js";

const ABOUT = `Cross-validated scores with their intervals. Each version was scored on its own cohort,
  so promotion compares them afresh on the same rows.`;

export function Versions({ name }) {
  const reply = useReply(() => all(v1`models/${name}/versions`), []);
  const live = reply.data?.find(({ aliases }) => aliases.includes("production"));
  const named = (version) => html`
    <a href=${href("models", refOf(version))}>Version ${version.version}</a>${" "}
    <${Aliases} names=${version.aliases} />
    <${UpgradeBadge} of=${version} />
    <div class="hint">${origin(version)}</div>`;
  const actions = (version) => html`
    <div class="row end" key=${version.version}>
      <${Shadow} version=${version} onChange=${reply.reload} />
      <${Promote} version=${version} onChange=${reply.reload} />
    </div>`;
  const columns = [
    { title: "Version", kind: "wide", cell: named },
    ...Object.entries(SCORES).map(([key, title]) => ({
      title,
      kind: "number",
      cell: ({ scores }) => html`<${Estimate} ...${scores[key]} />`,
    })),
    may("train") && { title: "Actions", kind: "number", cell: actions },
  ];
  return html`
    <${Heading} title=${name} back=${{ href: href("models"), label: "Models" }} about=${live?.description}>
      ${may("train") && html`
        <${ImportNetwork} name=${name} />
        ${live && html`<${RollBack} version=${live} onChange=${reply.reload} />`}`}
    <//>
    <${Loaded} reply=${reply}>
      ${(versions) => html`
        <${UpgradeNotice} of=${live?.upgrade ? live : versions.findLast(({ upgrade }) => upgrade)} />
        <${Card} title="Versions" about=${ABOUT}>
          <${Table} label="Scores by version" columns=${columns} rows=${versions.toReversed()} />
        <//>
        ${may("train", "monitor") && html`<${History} name=${name} versions=${versions} />`}`}
    <//>`;
}

const ORIGINS = { train: "Trained", retrain: "Retrained", update: "Updated", import: "Imported" };

export const origin = ({ provenance, findings, created_by, created_at }) =>
  `${counted(findings, "finding")}. ${ORIGINS[provenance.kind]} by ${created_by}, ${dateTime(created_at)}`;
