import { get, post, v1 } from "../api.js";
import { matches } from "../format.js";
import { useFindings } from "../parts/findings.js";
import { Find } from "../parts/layout.js";
import { Loaded, Alert } from "../parts/placeholders.js";
import { VersionPage } from "../parts/version.js";
import { formHandler, useReply } from "../replies.js";
import { refOf } from "../route.js";
import { html, useMemo, useState } from "../ui.js";
import { Arcs } from "./arcs.js";
import { Inspector } from "./inspector.js";
import { Node } from "./node.js";
import { useViewport, ZOOM_STEP } from "./viewport.js";

const FEW_VARIABLES = 200; // beyond this, off-screen nodes get no bars, for speed

export const Page = ({ subject }) => html`
  <${VersionPage} page="network" title="Network" subject=${subject}
    about="Set any findings, and see what they say of every other variable.">
    ${(version) => html`<${Graph} version=${refOf(version)} />`}
  <//>`;

function Graph({ version }) {
  const reply = useReply(() => get(v1`models/${version}/network`), []);
  return html`
    <${Loaded} reply=${reply}>${(graph) => html`<${Explorer} version=${version} graph=${graph} />`}<//>`;
}

function Explorer({ version, graph }) {
  const variables = useMemo(() => new Map(graph.variables.map((each) => [each.name, each])), []);
  const options = useMemo(() => graph.variables.map(({ name }) => html`<option value=${name} />`), []);
  const { findings, delay, enter, clear } = useFindings();
  const [{ selected, split }, setSelection] = useState({ selected: graph.target });
  const select = (selected, split) => setSelection({ selected, split });
  const [missed, setMissed] = useState(false);
  const view = useViewport(graph);
  const evidence = Object.fromEntries(findings);
  const ask = (signal) => post(v1`models/${version}/query`, { evidence }, { signal });
  const reply = useReply(ask, [findings], delay);
  const posteriors = new Map(Object.entries(reply.data?.posteriors ?? {}));
  const barsOf = (name) => ({
    variable: variables.get(name),
    posterior: posteriors.get(name),
    finding: findings.get(name),
    enter,
  });

  function visit(name, split) {
    select(name, split);
    view.centre(variables.get(name).box);
  }

  function find({ filter }) {
    const name = variables.has(filter) ? filter : [...variables.keys()].find((n) => matches(n, filter));
    setMissed(name === undefined);
    if (name !== undefined) visit(name);
  }

  return html`
    <div class="explorer" aria-busy=${reply.pending}>
      <section class="card diagram" aria-label="Graph">
        <div class="row spread">
          <form class="row" role="search" autocomplete="off" onSubmit=${formHandler(find)}>
            <${Find} label="Find a variable" name="filter" list="variables"
              onFind=${(filter) => (variables.has(filter) ? find({ filter }) : setMissed(false))} />
            <datalist id="variables">${options}</datalist>
            <span class="fault" role="status">${missed && "No such variable"}</span>
          </form>
          <div class="row">
            <button aria-label="Zoom out" onClick=${() => view.zoom(1 / ZOOM_STEP)}>−</button>
            <button aria-label="Zoom in" onClick=${() => view.zoom(ZOOM_STEP)}>+</button>
            <button onClick=${view.fit}>Fit</button>
            <button disabled=${!findings.size} onClick=${clear}>Clear findings</button>
          </div>
        </div>
        <div class="viewport" tabindex="0" role="group" ...${view.frame}
          aria-label="The network. Arrow keys move it, and plus and minus zoom.">
          <div class="plane" ref=${view.plane}>
            <${Arcs} graph=${graph} selected=${selected} />
            ${graph.variables.map(({ name, box }) => html`
              <${Node} key=${name} ...${barsOf(name)} select=${select}
                offscreen=${variables.size > FEW_VARIABLES && !view.isVisible(box)}
                selected=${name === selected} target=${name === graph.target}
                subtype=${name === graph.subtype} />`)}
          </div>
        </div>
        <p class="hint">
          Click a state to set or clear it, or a name to see its risk curve and type a value. Drag to
          move, and scroll to zoom. A thicker arc has more influence. A dashed one was found in under
          half of the resampled cohorts.
          ${graph.subtype && ` An arrow to a frame stands for an arc to each finding in it. The subtype
            records which findings go together.`}
          ${graph.interactions?.length > 0 && " Purple arcs are interactions, and their direction means nothing."}
        </p>
      </section>
      <div class="stack">
        <${Alert} problem=${reply.problem} retry=${!reply.problem?.fields?.length && reply.reload} />
        <${Inspector} ...${{ version, graph, selected, split, findings, delay, barsOf, visit, enter, reply }} />
      </div>
    </div>`;
}
