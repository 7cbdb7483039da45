import { useReply } from "../replies.js";
import { html, useMemo, useState } from "../ui.js";

/** A `useReply` for one page of a list, with `pager` buttons. New inputs reset it. */
export function usePages(ask, inputs) {
  const start = useMemo(() => [undefined], inputs);
  const [turned, setTurned] = useState({});
  const cursors = turned.start === start ? turned.cursors : start;
  const reply = useReply(() => ask(cursors.at(-1)), [cursors]);
  const [next, first] = [reply.data?.next, cursors.length === 1];
  const turn = (to) => () => reply.pending || setTurned({ start, cursors: to });
  const pager = (next || !first) && html`
    <div class="row end">
      <span class="hint">Page ${cursors.length}</span>
      <button type="button" disabled=${first} onClick=${turn(cursors.slice(0, -1))}>Previous</button>
      <button type="button" disabled=${!next} onClick=${turn([...cursors, next])}>Next</button>
    </div>`;
  return { ...reply, pager };
}
