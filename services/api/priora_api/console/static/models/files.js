import { send, v1 } from "../api.js";
import { DialogButton } from "../parts/dialog.js";
import { Labelled } from "../parts/layout.js";
import { UpgradeNotice } from "../parts/upgrade.js";
import { go, refOf } from "../route.js";
import { html } from "../ui.js";

const FORMATS = { xdsl: "GeNIe (XDSL)", net: "Hugin (NET)", bif: "BIF", xmlbif: "WEKA (XMLBIF)" };

async function publish({ file, name, target }) {
  const query = { filename: file.name, target };
  go("models", refOf(await send("POST", v1`models/${name}/versions`, { body: file, query })));
}

export const ImportNetwork = ({ name }) => html`
  <${DialogButton} label="Import a network" title="Import a network" confirm="Import" act=${publish}>
    <${Labelled} label="File" hint=${Object.values(FORMATS).join(", ")}>
      <input name="file" type="file" required />
    <//>
    <${Labelled} label="Model name" hint="An existing name gets a new version.">
      <input name="name" required maxlength="63" defaultValue=${name} />
    <//>
    <${Labelled} label="Variable to diagnose"><input name="target" required /><//>
  <//>`;

export const ExportNetwork = ({ version }) => html`
  <${DialogButton} label="Export" title=${`Export ${refOf(version)}`}>
    <p>A file holds the graph and its tables, without any site's prevalence.</p>
    <${UpgradeNotice} of=${version} />
    <div class="row">
      ${Object.entries(FORMATS).map(([format, label]) => html`
        <a class="button" download href=${v1`models/${refOf(version)}/export?format=${format}`}>
          ${label}
        </a>`)}
    </div>
  <//>`;
