import { number } from "../format.js";
import { html, useState } from "../ui.js";

/** The first `count` items, and a button that shows the rest if there are any. */
export function useShowMore(items, count) {
  const [whole, setWhole] = useState(false);
  const toggle = items.length > count && html`
    <button class="link" onClick=${() => setWhole(!whole)}>
      ${whole ? "Show fewer" : `Show all ${number(items.length)}`}
    </button>`;
  return [whole ? items : items.slice(0, count), toggle];
}
