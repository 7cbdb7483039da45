import { formHandler, useAction } from "../replies.js";
import { html, useLayoutEffect, useRef, useState } from "../ui.js";
import { Alert } from "./placeholders.js";

/**
 * A modal dialog. The button labelled `confirm` calls `act` with the form's values.
 * It closes on success unless `stay` is set, and cannot be cancelled while busy.
 */
export function Dialog({ title, confirm, act, stay, onClose, children }) {
  const dialog = useRef();
  const close = () => dialog.current?.close();
  const action = useAction(async (...values) => {
    await act(...values);
    if (!stay) close();
  });
  useLayoutEffect(() => dialog.current.showModal(), []);
  return html`
    <dialog ref=${dialog} aria-label=${title} onClose=${onClose}
      onCancel=${(event) => action.busy && event.preventDefault()}>
      <form class="stack" autocomplete="off" onSubmit=${formHandler(action.run)}>
        <h2>${title}</h2>
        ${children}
        <${Alert} problem=${action.problem} />
        <div class="row end">
          <button type="button" disabled=${action.busy} onClick=${close}>
            ${confirm ? "Cancel" : "Close"}
          </button>
          ${confirm && html`<button class="primary" aria-busy=${action.busy}>${confirm}</button>`}
        </div>
      </form>
    </dialog>`;
}

/** A button that opens a `Dialog`. */
export function DialogButton({ label, variant, disabled, ...dialog }) {
  const [open, setOpen] = useState(false);
  return html`
    <button class=${variant} disabled=${disabled} onClick=${() => setOpen(true)}>${label}</button>
    ${open && html`<${Dialog} ...${dialog} onClose=${() => setOpen(false)} />`}`;
}
