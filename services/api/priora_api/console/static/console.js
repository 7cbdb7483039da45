// The application shell: navigation and page loading.

import { post } from "./api.js";
import { caller, identify, may } from "./caller.js";
import { humanise } from "./format.js";
import { Empty, Loaded, Alert } from "./parts/placeholders.js";
import { useAction, useReply } from "./replies.js";
import { href, useRoute } from "./route.js";
import { html, render, useEffect, useErrorBoundary, useRef } from "./ui.js";

/** Each page's roles. Its module is `NAME/page.js`. */
const PAGES = new Map([
  ["diagnose", ["predict", "train"]],
  ["network", ["predict", "train"]],
  ["train", ["train"]],
  ["models", ["predict", "train", "monitor"]],
  ["monitor", ["predict", "train", "monitor"]],
  ["keys", []],
]);

function Console() {
  const allowed = [...PAGES.keys()].filter((name) => may(...PAGES.get(name)));
  const route = useRoute();
  const page = route.page || allowed[0];
  const main = useRef();
  const focusMain = () => main.current.focus({ preventScroll: true });
  const signOut = useAction(() => post("sign-out").then(() => location.replace("sign-in")));
  useEffect(() => {
    document.title = `${humanise(page)} · Priora`;
    if (route.followed && !main.current.contains(document.activeElement)) focusMain();
    scrollTo(0, 0);
  }, [page, route.subject]);

  return html`
    <header class="masthead">
      <button class="skip" onClick=${focusMain}>Skip to the page</button>
      <a class="brand" href="#/"><img src="static/icon.svg" alt="" />Priora</a>
      <nav aria-label="Pages">
        ${allowed.map((name) => html`
          <a href=${href(name)} aria-current=${name === page ? "page" : null}>${humanise(name)}</a>`)}
      </nav>
      <div class="account">
        <a href="docs">API</a>
        <span title=${`Signed in as ${caller.name}: ${caller.roles.join(", ")}`}>${caller.name}</span>
        <button onClick=${signOut.run}>Sign out</button>
      </div>
    </header>
    <main ref=${main} tabindex="-1" class="stack">
      <${Alert} problem=${signOut.problem} />
      ${allowed.includes(page)
        ? html`<${Page} key=${page} name=${page} subject=${route.subject} />`
        : html`<h1>Not available</h1>
            <${Empty} title="There is no such page for this key">Choose one above.<//>`}
    </main>`;
}

function Page({ name, subject }) {
  const module = useReply(() => import(`./${name}/page.js`), []);
  const [fault, retry] = useErrorBoundary(console.error);
  if (fault) return html`<${Alert} problem=${Error("The page failed to draw.")} retry=${retry} />`;
  if (module.problem) {
    // Browsers cache a failed import until the document reloads.
    return html`<${Alert} problem=${Error("The page could not be loaded.")} retry=${() => location.reload()} />`;
  }
  return html`<${Loaded} reply=${module}>${({ Page }) => html`<${Page} subject=${subject} />`}<//>`;
}

function Start() {
  return html`<${Loaded} reply=${useReply(identify, [])}>${() => html`<${Console} />`}<//>`;
}

render(html`<${Start} />`, document.getElementById("console"));
