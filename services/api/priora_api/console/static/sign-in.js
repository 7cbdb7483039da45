// The fragment is either a one-time link's secret, or the page that was asked for, as in `#/keys`.

import { send } from "./api.js";

const byId = (id) => document.getElementById(id);
let link;

async function signIn(credential) {
  try {
    await send("POST", "sign-in", { json: credential });
    location.replace(`./${location.hash}`);
  } catch (problem) {
    Object.assign(byId("problem"), { textContent: problem.message, hidden: false });
    byId("by-link").hidden = true;
  }
}

function takeLink(automatic) {
  if (!/^#[^/]/.test(location.hash)) return;
  link = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
  if (automatic) signIn({ link });
  else byId("by-link").hidden = false;
}

function onSubmit(form, credential) {
  byId(form).addEventListener("submit", (event) => {
    event.preventDefault();
    signIn(credential());
  });
}

onSubmit("by-key", () => ({ key: byId("key").value }));
onSubmit("by-link", () => ({ link }));
addEventListener("hashchange", () => takeLink(false));
takeLink("openedByUser" in document.querySelector("main").dataset);
