// Asking the server. A failure is an Error whose message is meant for the reader, with the reply's `status`.

import { queryOf } from "./address.js";
import { notingFiles } from "./format.js";

export function urlOf(route, parameters = {}) {
  return `api/${route}?${queryOf(parameters)}`;
}

export function get(route, parameters) {
  return ask(urlOf(route, parameters));
}

export function post(route, body) {
  return ask(urlOf(route), { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
}

let known = null;

/** What the server has open. It is asked only once. */
export async function about() {
  known ??= await get("about");
  return known;
}

async function ask(url, options) {
  let response;
  try {
    response = await fetch(url, options);
  } catch {
    throw new Error("The explorer does not answer. Check that ravenry serve is still running in its terminal.");
  }
  if (response.ok) return JSON.parse(await response.text(), notingFiles);
  const refusal = await response.json().catch(() => ({}));
  const error = new Error(refusal.error ?? `The explorer refused the request: ${response.statusText}.`);
  throw Object.assign(error, { status: response.status });
}
