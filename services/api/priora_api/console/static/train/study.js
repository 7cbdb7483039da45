// The study form. Each change is screened, so that leaks show before training.

import { idempotencyKey, post, v1, withoutBlanks } from "../api.js";
import { asOptions, Card, Labelled, Select } from "../parts/layout.js";
import { Loading, Alert } from "../parts/placeholders.js";
import { StudyFile } from "../parts/study-file.js";
import { formHandler, useAction, useReply } from "../replies.js";
import { go } from "../route.js";
import { html, useMemo, useState } from "../ui.js";
import { Columns } from "./columns.js";

const STRUCTURES = [
  ["", "Automatic"],
  ["naive", "Naive Bayes"],
  ["tan", "Tree-augmented naive Bayes"],
  ["search", "Search by score"],
  ["pc", "Independence tests (PC)"],
];

const nameOf = (filename) =>
  filename.replace(/\.[^.]*$/, "").replaceAll(/[^\w.-]+/g, "-").replace(/^[_.-]+/, "").slice(0, 63);

function studyOf({ structure, folds, ignore, keep, ...plain }, table) {
  return withoutBlanks({
    ...plain,
    ignore: ignore.length ? ignore : null,
    keep: keep.length ? keep : null,
    network: structure && { structure },
    validation: { folds: Number(folds) },
    table: Object.keys(table).length ? table : null,
  });
}

export function Study({ dataset, table, overview }) {
  const [draft, setDraft] = useState({
    model: nameOf(dataset.filename), target: "", positive: "", group: "", description: "",
    structure: "", folds: 5, ignore: [], keep: [],
  });
  const change = (changes) => setDraft((before) => ({ ...before, ...changes }));
  const bound = (key) => ({
    value: draft[key],
    onInput: (event) => change({ [key]: event.currentTarget.value }),
  });
  const { target, group, ignore, keep } = draft;
  const study = studyOf(draft, table);

  const screened = withoutBlanks({ model: "draft", target, group, ignore, keep });
  const screen = async (signal) =>
    target ? post(v1`datasets/${dataset.id}/profile`, { study: screened }, { signal }) : overview;
  const profile = useReply(screen, [target, group, ignore, keep]);
  const key = useMemo(idempotencyKey, [draft]);
  const train = useAction(async () => {
    go("train", (await post(v1`jobs`, { dataset: dataset.id, study }, { key })).id);
  });

  const others = (names, name) => names.filter((each) => each !== name);
  const pickTarget = (name) =>
    change({ target: name, positive: "", ignore: others(ignore, name), keep: others(keep, name) });
  function use(name, wanted) {
    if (wanted && ignore.includes(name)) change({ ignore: others(ignore, name) });
    else if (wanted) change({ keep: [...keep, name] });
    else if (keep.includes(name)) change({ keep: others(keep, name) });
    else change({ ignore: [...ignore, name] });
  }

  const targets = overview.columns.filter(({ states }) => states?.length > 1);
  const classes = targets.find(({ name }) => name === target)?.states ?? [];
  return html`
    <div class="split">
      <${Card} title="Study">
        <form class="stack" onSubmit=${formHandler(train.run)}>
          <${Labelled} label="Diagnosis column">
            <${Select} required value=${target} onPick=${pickTarget}
              options=${[["", "Choose…"], ...asOptions(targets.map(({ name }) => name))]} />
          <//>
          <${Labelled} label="Positive class" hint="The class that screening is about.">
            <${Select} ...${bound("positive")} options=${[["", "None"], ...asOptions(classes)]} />
          <//>
          <${Labelled} label="Model name" hint="An existing name gets a new version.">
            <input required maxlength="63" ...${bound("model")} />
          <//>
          <${Labelled} label="Description">
            <textarea rows="2" maxlength="2000" ...${bound("description")} />
          <//>
          <details>
            <summary>Method</summary>
            <div class="stack">
              <${Labelled} label="Structure">
                <${Select} ...${bound("structure")} options=${STRUCTURES} />
              <//>
              <${Labelled} label="Folds"><input type="number" min="2" ...${bound("folds")} /><//>
              <${Labelled} label="Group" hint="Rows that share it stay in one fold.">
                <${Select} ...${bound("group")}
                  options=${[["", "Detected"], ...asOptions(dataset.columns)]} />
              <//>
            </div>
          </details>
          <${Alert} problem=${train.problem} />
          <div class="row">
            <button class="primary" aria-busy=${train.busy}
              disabled=${!target || profile.pending || !profile.data}>Train</button>
            ${target && html`<${StudyFile} study=${study} />`}
          </div>
        </form>
      <//>
      <${Columns} dataset=${dataset} profile=${profile.data ?? overview} draft=${draft} use=${use}>
        ${target && profile.pending && html`<${Loading}>Looking for leaks<//>`}
        <${Alert} problem=${profile.problem} retry=${profile.reload} />
      <//>
    </div>`;
}
