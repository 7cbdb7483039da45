// The upgrade notice of an earlier format. `of` is a version or a model.

import { html } from "../ui.js";
import { Badge } from "./layout.js";

const withCode = (text) => text.split("`").map((part, at) => (at % 2 ? html`<code>${part}</code>` : part));

export const UpgradeNotice = ({ of }) =>
  of?.upgrade && html`<p class="notice warning">${withCode(of.upgrade)}</p>`;

export const UpgradeBadge = ({ of }) => of.upgrade && html`<${Badge} tone="warning">Earlier format<//>`;
