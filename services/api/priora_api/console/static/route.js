// The URL fragment names a page and its subject, as in `#/diagnose/als@3`.
// No patient's value ever enters it.

import { useLayoutEffect, useState } from "./ui.js";

export const href = (page, subject) => `#/${page}${subject ? `/${subject}` : ""}`;
export const go = (page, subject) => location.assign(href(page, subject));
export const refOf = ({ model, version }) => `${model}@${version}`;

export function useRoute() {
  const [lastChange, setLastChange] = useState();
  useLayoutEffect(() => addEventListener("hashchange", setLastChange), []);
  const [, page, subject] = location.hash.replace("%40", "@").split("/");
  return { page, subject, followed: Boolean(lastChange) };
}
