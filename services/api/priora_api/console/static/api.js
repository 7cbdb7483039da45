// Calls to the gateway. Addresses are relative, so that a proxy may serve it under a prefix.

const csrfToken = document.querySelector("meta[name=csrf-token]")?.content;

/** An error reply (a problem document), with the `fields` at fault. */
export class Problem extends Error {
  constructor({ detail, fields = [] }) {
    super(detail);
    this.fields = fields;
  }
}

/** A template tag for API paths, which URL-encodes its values. */
export const v1 = (parts, ...values) => `v1/${String.raw(parts, ...values.map(encodeURIComponent))}`;

export const withoutBlanks = (object) =>
  Object.fromEntries(Object.entries(object).filter(([, value]) => value != null && value !== ""));

export async function send(method, path, { json, body, query, signal, key } = {}) {
  const search = query ? `?${new URLSearchParams(withoutBlanks(query))}` : "";
  const headers = withoutBlanks({
    "Content-Type": body ? "application/octet-stream" : "application/json",
    "X-CSRF-Token": csrfToken,
    "Idempotency-Key": key,
  });
  const request = { method, headers, signal, body: body ?? JSON.stringify(json) };
  const reply = await fetch(path + search, request).catch(() => {
    throw new Problem({ detail: "Priora cannot be reached. Check the connection and try again." });
  });
  if (reply.status === 204) return null;
  if (reply.status === 401 && csrfToken) location.replace(`sign-in?ended${location.hash}`);
  const data = await reply.json().catch(() => null);
  if (reply.ok && data) return data;
  // A proxy may have sent an error page of its own.
  throw new Problem({ detail: `The server's reply (${reply.status}) cannot be read.`, ...data });
}

export const get = (path, query) => send("GET", path, { query });
export const post = (path, json, options) => send("POST", path, { json, ...options });

/** The items of every page of a list. */
export async function all(path, after) {
  const { items, next } = await get(path, { limit: 1000, after });
  return next ? [...items, ...(await all(path, next))] : items;
}

/** `crypto.randomUUID` is absent from pages served over plain HTTP. */
export const idempotencyKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
