import { useCallback, useState } from "../ui.js";

const DEBOUNCE_MS = 200; // about the gap between keystrokes

/**
 * A patient's findings, and the debounce `delay` for requests.
 * They are a Map, because a column may be named `constructor`. An empty value means unknown.
 */
export function useFindings() {
  const [state, setState] = useState({ findings: new Map(), delay: 0 });
  const enter = useCallback((name, value, typed) => {
    setState((before) => {
      const findings = new Map(before.findings).set(name, value);
      if (!value) findings.delete(name);
      return { findings, delay: typed ? DEBOUNCE_MS : 0 };
    });
  }, []);
  const clear = () => setState({ findings: new Map(), delay: 0 });
  return { ...state, enter, clear };
}
