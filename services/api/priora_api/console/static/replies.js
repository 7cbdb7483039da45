// Hooks for asynchronous requests.

import { useEffect, useLayoutEffect, useMemo, useState } from "./ui.js";

/**
 * The reply to `ask(signal)`, which is called again whenever one of `inputs` changes.
 *
 * Stale replies are dropped. While `pending`, `data` is the previous reply's.
 * After an error there is a `problem` and no `data`.
 */
export function useReply(ask, inputs, delay = 0) {
  const [attempt, setAttempt] = useState(0);
  const request = useMemo(() => ({}), [...inputs, attempt]);
  const [last, setLast] = useState({});
  useLayoutEffect(() => {
    const controller = new AbortController();
    const settle = (outcome) => controller.signal.aborted || setLast({ request, ...outcome });
    const run = () =>
      ask(controller.signal).then(
        (data) => settle({ data }),
        (problem) => settle({ problem }),
      );
    const timer = setTimeout(run, delay);
    return () => {
      clearTimeout(timer);
      controller.abort();
    };
  }, [request]);
  const pending = last.request !== request;
  const reload = () => setAttempt((count) => count + 1);
  return { data: last.data, problem: pending ? undefined : last.problem, pending, reload };
}

/** Reloads a reply after a pause, for as long as `wanted` holds. */
export function usePolling(reply, wanted, milliseconds = 700) {
  useEffect(() => {
    if (reply.pending || !wanted) return;
    const timer = setTimeout(reply.reload, milliseconds);
    return () => clearTimeout(timer);
  }, [reply.pending, reply.data, wanted]);
}

/** A user's action. `run` does nothing while it is `busy`. */
export function useAction(act) {
  const [state, setState] = useState({});
  async function run(...given) {
    if (state.busy) return;
    setState({ busy: true });
    try {
      setState({ result: await act(...given) });
    } catch (problem) {
      setState({ problem });
    }
  }
  return { ...state, run };
}

/** A form's `onSubmit`, which passes its values to `use`. */
export const formHandler = (use) => (event) => {
  event.preventDefault();
  const values = new FormData(event.currentTarget);
  use(Object.fromEntries(values), values);
};
