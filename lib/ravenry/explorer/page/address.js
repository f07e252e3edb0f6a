// Every view has an address of the form #/VIEW?NAME=VALUE. The browser keeps that part to itself.

/** Parameters that are null or undefined are left out. */
export function queryOf(parameters) {
  return new URLSearchParams(Object.entries(parameters).filter(([, value]) => value != null)).toString();
}

export function addressOf(view, parameters = {}) {
  const query = queryOf(parameters);
  return query ? `#/${view}?${query}` : `#/${view}`;
}

export function currentAddress() {
  const [view, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  return { view, parameters: Object.fromEntries(new URLSearchParams(query.join("?"))) };
}

export function go(view, parameters) {
  const before = location.href;
  location.hash = addressOf(view, parameters);
  if (location.href === before) dispatchEvent(new HashChangeEvent("hashchange"));
}

/** The address of a document, opened at a match: its `start` and `end`, or else its `token_offset` and `length`. */
export function documentAddress({ document, file, line, start, end, token_offset, length, kind }) {
  const match = start == null ? { token_offset, length } : { start, end };
  return addressOf("document", { document, file, line, ...match, kind: kind === "exact" ? null : kind });
}
