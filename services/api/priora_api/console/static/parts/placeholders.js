import { html } from "../ui.js";

export const Loading = ({ children = "Loading" }) =>
  html`<p class="loading" role="status">${children}…</p>`;

export const Empty = ({ title, children }) =>
  html`<div class="empty"><strong>${title}</strong><div>${children}</div></div>`;

export const Alert = ({ problem, retry }) =>
  problem && html`
    <div class="notice bad row spread" role="alert">
      <p>${problem.message}</p>
      ${retry && html`<button type="button" onClick=${retry}>Try again</button>`}
    </div>`;

/** Calls its child with the data of a `useReply`, once there is any. */
export function Loaded({ reply, children }) {
  if (reply.problem) return html`<${Alert} problem=${reply.problem} retry=${reply.reload} />`;
  return reply.data ? children(reply.data) : html`<${Loading} />`;
}
