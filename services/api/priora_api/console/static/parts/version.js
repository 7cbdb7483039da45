// The model and version picker.

import { all, v1 } from "../api.js";
import { may } from "../caller.js";
import { usePolling, useReply } from "../replies.js";
import { go, href, refOf } from "../route.js";
import { html } from "../ui.js";
import { asOptions, Heading, Select } from "./layout.js";
import { Empty, Loaded } from "./placeholders.js";
import { UpgradeNotice } from "./upgrade.js";

const RECHECK_MS = 60_000;

let lastChosen;

export const NoModels = () => html`
  <${Empty} title="There is no model yet">
    ${may("train")
      ? html`<a href=${href("train")}>Train one on a table</a>, or import a network under Models.`
      : "Someone whose key has the train role can add one."}
  <//>`;

/** The version that `als`, `als@3` or `als@shadow` names. A model alone means production's. */
export async function resolve(ref) {
  const [name, label] = ref.split("@");
  const versions = await all(v1`models/${name}/versions`);
  const named = (label) =>
    versions.find(({ version, aliases }) => `${version}` === label || aliases.includes(label));
  const version = label ? named(label) : (named("production") ?? versions.at(-1));
  if (!version) throw Error(`There is no version ${ref}.`);
  return { versions, version };
}

async function choose(subject) {
  const listing = all(v1`models`);
  const fallback = (models) => (models.find((model) => model.aliases.production) ?? models[0])?.name;
  const ref = subject || lastChosen || fallback(await listing);
  if (!ref) return {};
  const [models, found] = await Promise.all([listing, resolve(ref)]);
  lastChosen = ref.includes("@") ? refOf(found.version) : ref;
  return { models, ...found };
}

/** A page may stay open on a ward for hours, so the chosen version's aliases are read again. */
function useChoice(subject) {
  const reply = useReply(() => choose(subject), [subject]);
  const chosen = reply.data?.version;
  const recheck = async () => chosen && { ...reply.data, ...(await resolve(refOf(chosen))), chosen };
  const later = useReply(recheck, [chosen], RECHECK_MS);
  usePolling(later, true, 0);
  return chosen && later.data?.chosen === chosen ? { ...reply, data: later.data } : reply;
}

/**
 * A heading with pickers, above its child, which is called with the chosen version.
 * The version is fixed by number, so a promotion cannot change it under a half-filled form.
 * The child's second argument resets the page, and so picks up a promotion.
 */
export function VersionPage({ page, title, about, subject, controls, children }) {
  const reply = useChoice(subject);
  const { models, versions, version } = reply.data ?? {};
  const label = ({ version, aliases }) => [`Version ${version}`, ...aliases].join(" · ");
  const onPick = (ref) => go(page, ref);
  return html`
    <${Heading} title=${title} about=${about}>
      ${version && html`
        <${Select} aria-label="Model" value=${version.model} onPick=${onPick}
          options=${asOptions(models.map((model) => model.name))} />
        <${Select} aria-label="Version" value=${refOf(version)} onPick=${onPick}
          options=${versions.toReversed().map((each) => [refOf(each), label(each)])} />
        ${controls}`}
    <//>
    <${Loaded} reply=${reply.pending ? {} : reply}>
      ${() => !version ? NoModels() : html`
        <${About} version=${version} />
        <${UpgradeNotice} of=${version} />
        ${children(version, reply.reload)}`}
    <//>`;
}

function About({ version }) {
  const live = version.aliases.includes("production");
  if (live && !version.description) return null;
  return html`
    <p class=${live ? "notice" : "notice warning"}>
      <strong>${refOf(version)}${live ? ":" : " is not in production."}</strong> ${version.description}
    </p>`;
}
