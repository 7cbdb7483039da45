import { all, v1 } from "../api.js";
import { may } from "../caller.js";
import { dateTime } from "../format.js";
import { Badge, Heading, Table } from "../parts/layout.js";
import { Loaded } from "../parts/placeholders.js";
import { UpgradeBadge } from "../parts/upgrade.js";
import { NoModels } from "../parts/version.js";
import { useReply } from "../replies.js";
import { href } from "../route.js";
import { html } from "../ui.js";
import { ImportNetwork } from "./files.js";
import { Report } from "./report.js";
import { Versions } from "./versions.js";

export function Page({ subject }) {
  if (!subject) return html`<${Models} />`;
  if (subject.includes("@")) return html`<${Report} key=${subject} subject=${subject} />`;
  return html`<${Versions} key=${subject} name=${subject} />`;
}

function Models() {
  const reply = useReply(() => all(v1`models`), []);
  const version = (number) => (number ? `Version ${number}` : "–");
  const live = (model) => !model.aliases.production ? "–" : html`
    <${Badge} tone="good">${version(model.aliases.production)}<//>
    <${UpgradeBadge} of=${model} />`;
  const columns = [
    { title: "Model", cell: ({ name }) => html`<a href=${href("models", name)}>${name}</a>` },
    { title: "In production", cell: live },
    { title: "Shadow", cell: ({ aliases }) => version(aliases.shadow) },
    { title: "Newest", cell: ({ latest }) => version(latest) },
    { title: "Created", cell: (model) => dateTime(model.created_at) },
  ];
  return html`
    <${Heading} title="Models" about="Every version is kept. One of each model answers in production.">
      ${may("train") && html`
        <${ImportNetwork} />
        <a class="button primary" href=${href("train")}>Train a model</a>`}
    <//>
    <${Loaded} reply=${reply}>
      ${(models) =>
        models.length
          ? html`<div class="card"><${Table} label="Models" columns=${columns} rows=${models} /></div>`
          : NoModels()}
    <//>`;
}
