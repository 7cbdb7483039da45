import { post, send, v1, withoutBlanks } from "../api.js";
import { Labelled } from "../parts/layout.js";
import { Loading, Alert } from "../parts/placeholders.js";
import { useAction } from "../replies.js";
import { html, useRef, useState } from "../ui.js";

const TABLE_OPTIONS = [
  { name: "encoding", label: "Encoding", placeholder: "utf-8" },
  { name: "delimiter", label: "Delimiter", placeholder: "Detected" },
  { name: "decimal", label: "Decimal mark", placeholder: "Detected" },
  { name: "header_row", label: "Header row (0 for none)", placeholder: "1", type: "number", min: 0 },
  { name: "sheet", label: "Sheet of a workbook" },
];

export function Upload({ onDone }) {
  const [over, setOver] = useState(false);
  const [file, setFile] = useState();
  const form = useRef();
  const upload = useAction(async (file) => {
    setFile(file);
    const table = withoutBlanks(Object.fromEntries(new FormData(form.current)));
    if (table.header_row) table.header_row = Number(table.header_row);
    const query = { filename: file.name, ...table };
    const dataset = await send("POST", v1`datasets`, { body: file, query });
    onDone({ dataset, table, overview: await post(v1`datasets/${dataset.id}/profile`, {}) });
  });
  const take = ([file]) => file && upload.run(file);
  function choose({ currentTarget: input }) {
    take(input.files);
    input.value = ""; // so that the same file can be chosen again, once corrected
  }
  const dragging = (now) => (event) => {
    event.preventDefault();
    setOver(now);
    if (event.type === "drop") take(event.dataTransfer.files);
  };

  return html`
    <section class="card stack" aria-label="Upload">
      <label class=${over ? "drop over" : "drop"}
        onDragOver=${dragging(true)} onDragLeave=${dragging(false)} onDrop=${dragging(false)}>
        <input class="sr-only" type="file" onChange=${choose} />
        ${upload.busy
          ? html`<${Loading}>Reading ${file?.name}<//>`
          : html`<strong>Drop a table here, or <u>choose a file</u></strong>
              <span class="hint">CSV, TSV, Excel, ARFF, Parquet or JSON Lines</span>`}
      </label>
      <${Alert} problem=${upload.problem} retry=${() => upload.run(file)} />
      <details open=${Boolean(upload.problem)}>
        <summary>How to read the file</summary>
        <form ref=${form} class="grid">
          ${TABLE_OPTIONS.map(({ label, ...input }) => html`
            <${Labelled} label=${label}><input ...${input} /><//>`)}
        </form>
      </details>
    </section>`;
}
