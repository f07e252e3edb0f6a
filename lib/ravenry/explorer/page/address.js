// Every view has an address of the form #/VIEW?NAME=VALUE. The browser keeps that part to itself.

/** Parameters that are null or undefined are left out, and a list repeats its name. */
export function queryOf(parameters) {
  const pairs = Object.entries(parameters).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  return new URLSearchParams(pairs.filter(([, value]) => value != null)).toString();
}

export function addressOf(view, parameters = {}) {
  const query = queryOf(parameters);
  return query ? `#/${view}?${query}` : `#/${view}`;
}

/** The values of a filter `is.COLUMN` are a list. */
export function currentAddress() {
  const [view, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  const given = new URLSearchParams(query.join("?"));
  const entries = [...given].map(([name, value]) => [name, name.startsWith("is.") ? given.getAll(name) : value]);
  return { view, parameters: Object.fromEntries(entries) };
}

export function go(view, parameters) {
  const before = location.href;
  location.hash = addressOf(view, parameters);
  if (location.href === before) showAgain();
}

export function showAgain() {
  dispatchEvent(new HashChangeEvent("hashchange"));
}

/**
 * The address of a document, opened at a match: its `start` and `end`, or else its `token_offset` and `length`.
 * `marks` are the match's changed or shared words, counted from its start.
 */
export function documentAddress({ document, file, line, start, end, token_offset, length, kind, marks }) {
  const match = start == null ? { token_offset, length } : { start, end, marks: marks?.map(rangeText).join(".") || null };
  return addressOf("document", { document, file, line, ...match, kind: kind === "exact" ? null : kind });
}

export function rangeText({ start, end }) {
  return `${start}-${end}`;
}

export function rangesIn(text = "") {
  return [...text.matchAll(/(\d+)-(\d+)/g)].map(([, start, end]) => ({ start: Number(start), end: Number(end) }));
}
