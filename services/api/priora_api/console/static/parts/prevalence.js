import { caller } from "../caller.js";
import { byShare, percent } from "../format.js";
import { html } from "../ui.js";

const CLASSES_SHOWN = 6;

/** For a site's key, the `base_rate` of a reply: the site's prevalence, if one is stored. */
export function Prevalence({ shares }) {
  if (!caller.site || !shares) return null;
  const ranked = byShare(shares);
  const listed = ranked.slice(0, CLASSES_SHOWN).map(([name, share]) => `${name} ${percent(share)}`);
  return html`
    <p class="hint prevalence">
      Prevalence assumed for ${caller.site}: ${listed.join(", ")}${ranked.length > CLASSES_SHOWN && ", …"}
    </p>`;
}
