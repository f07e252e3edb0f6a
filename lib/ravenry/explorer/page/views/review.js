// Accept or reject a table's rows, one after another. Parameters: result, table, a selection, and `at`, which names
// what is being decided. With `start`, that is the first undecided row, after the one that it names if it names one.
// With neither, the view sums up the review.

import { addressOf, go, showAgain } from "../address.js";
import { about, get } from "../api.js";
import { Decisions, verdictInWords } from "../decisions.js";
import { element } from "../dom.js";
import { counted, number } from "../format.js";
import { fields, ownerSection } from "../parts/fields.js";
import { findingsOf } from "../parts/figures.js";
import { isNarrowed, selectionIn } from "../parts/filters.js";
import { sourcesSection } from "../parts/item-sources.js";
import { command, notice, rerunNotice } from "../parts/notices.js";
import { trailToTable } from "../parts/trail.js";

const FILE_NAME = "verdicts.csv";
const ASKING_AGAIN = "Press again to forget them";
let last = { question: null, queue: null };

export async function reviewView(parameters) {
  const result = await get("result", { result: parameters.result });
  const where = { result: result.name, table: parameters.table, ...selectionIn(parameters) };
  const queue = await queueOf({ ...where, run: result.run });
  const { title } = result.tables.find(({ name }) => name === where.table);
  const review = { ...queue.review, result, where, names: queue.names, decisions: new Decisions(result, where.table, queue.verdicts) };
  if ("start" in parameters) {
    location.replace(addressOf("review", { ...where, at: firstUndecided(review, queue.names.slice(queue.names.indexOf(parameters.start) + 1)) }));
    return null;
  }
  const page = "at" in parameters ? await deciding(review, parameters.at) : summingUp(review);
  return { ...page, content: element("div", {}, trailToTable(where, title), rerunNotice(result), page.content) };
}

async function queueOf(asked) {
  const question = JSON.stringify(asked);
  if (last.question !== question) last = { question, queue: await get("review", asked) };
  return last.queue;
}

async function deciding(review, name) {
  const { result, where, names, decisions } = review;
  const asked = { result: result.name, table: where.table, run: result.run, [`is.${review.name}`]: name };
  const [item, server] = await Promise.all([get("item", asked), about()]);
  const position = names.indexOf(name);
  const verdict = decisions.of(name);
  const refusal = element("p", { class: "caution failed", role: "alert" });
  let hasLeft = false;

  function moveTo(other) {
    hasLeft = true;
    go("review", { ...where, at: other });
  }

  function decide(said) {
    if (hasLeft) return;
    if (!keep(decisions, [name], said, refusal)) return;
    moveTo(said ? firstUndecided(review, names.slice(position + 1)) : name);
  }

  const keys = {
    y: () => decide("yes"),
    n: () => decide("no"),
    u: () => decide(null),
    k: () => position > 0 && moveTo(names[position - 1]),
    j: () => moveTo(names[position + 1]),
    e: () => download(review),
  };
  const bar = element(
    "div",
    { class: "actions bar", role: "group", "aria-label": "Your decision", onkeydown: (event) => event.repeat && event.key === "Enter" && event.preventDefault() },
    keyButton(keys, "y", "Accept", { "aria-pressed": String(verdict === "yes") }),
    keyButton(keys, "n", "Reject", { "aria-pressed": String(verdict === "no") }),
    keyButton(keys, "u", "Undo", { "aria-disabled": !verdict && "true" }),
    keyButton(keys, "k", "Previous", { "aria-disabled": position <= 0 && "true", class: "last" }),
    keyButton(keys, "j", "Next"),
  );
  const title = position < 0 ? "Review" : `Review ${number(position + 1)} of ${number(names.length)}`;
  const [side] = item.side_by_side;
  const isOwn = ({ name, kind }) => name === item.traced || kind !== "text"; // the other text is that of the source
  const own = element("section", {}, element("h2", {}, "The text"), element("article", { class: "card" }, fields(item, side, item.columns.filter(isOwn), server)));
  const content = [
    element(
      "div",
      { class: "panel-head" },
      element("h1", {}, title),
      element("span", { id: "verdict", class: `verdict ${verdict ?? ""}` }, verdictInWords(verdict)),
      element("a", { id: "progress", class: "last", href: addressOf("review", where) }, `${progress(review)} · Export`),
    ),
    element("p", { class: "lead" }, review.question),
    element("div", { class: "beside" }, element("div", { class: "own" }, own, ownerSection(item, server)), sourcesSection(item, server)),
    refusal,
    bar,
  ];
  return { title, content, keys };
}

function summingUp(review) {
  const { result, where, names, decisions } = review;
  const heading = element("h1", {}, "Your review");
  const decided = decisions.all();
  if (!names.length && !decided.length) return { title: "Review", content: [heading, notice("There is nothing to review", "No row is selected.")] };
  const accepted = decided.filter(([, verdict]) => verdict === "yes").length;
  const next = firstUndecided(review, names);
  const fresh = decisions.countNew();
  const keys = { e: () => download(review), j: () => go("review", { ...where, at: next ?? names[0] }), k: () => go("review", { ...where, at: names.at(-1) }) };

  function forget(event) {
    if (event.target.textContent === ASKING_AGAIN) {
      decisions.forget();
      showAgain();
    } else {
      event.target.textContent = ASKING_AGAIN;
    }
  }

  const content = element(
    "div",
    { class: "narrow" },
    heading,
    element("p", { class: "lead" }, element("strong", {}, progress(review)), isNarrowed(selectionIn(where)) && " in the rows that you chose", "."),
    element("p", {}, `The file has every decision on this result: ${number(accepted)} accepted and ${number(decided.length - accepted)} rejected.`),
    element(
      "div",
      { class: "actions" },
      keyButton(keys, "e", `Export ${FILE_NAME}`, { class: next ? null : "primary", "aria-disabled": !decided.length && "true" }),
      names.length > 0 && keyButton(keys, "j", next ? "Go to the first undecided" : "Go to the first", { class: next ? "primary" : null }),
    ),
    fresh
      ? element("p", {}, `The result's figures do not yet follow ${counted(fresh, "decision")}. Export the file, and run your command again with it:`)
      : element("p", {}, decided.length ? "The result's figures follow these decisions." : "Once you have decided some, export the file and run your command again with it:"),
    (fresh > 0 || !decided.length) && command(`ravenry ${result.command} … ${review.flag} ${FILE_NAME}`),
    findingsOf(result),
    element("p", { class: "faint spaced" }, "Decisions are kept in this browser, for this address of the explorer. The result's folder is not changed."),
    fresh > 0 && element("button", { type: "button", onclick: forget }, `Forget ${counted(fresh, "new decision")}`),
  );
  return { title: "Your review", content, keys };
}

function firstUndecided({ decisions }, names) {
  return names.find((name) => !decisions.of(name));
}

function progress({ names, decisions }) {
  return `${number(names.filter((name) => decisions.of(name)).length)} of ${number(names.length)} decided`;
}

/** Whether the browser has stored the verdict on these names. If not, the `refusal` says why. */
export function keep(decisions, names, verdict, refusal) {
  try {
    for (const name of names) decisions.set(name, verdict);
    return true;
  } catch {
    refusal.textContent = "The browser has no room to keep this decision. Export the others, and then forget them.";
    return false;
  }
}

export function keyButton(keys, key, words, attributes = {}) {
  const hint = element("kbd", { "aria-hidden": "true" }, key.toUpperCase());
  return element("button", { id: `key-${key}`, type: "button", onclick: keys[key], "aria-keyshortcuts": key, ...attributes }, words, hint);
}

/** A file without a verdict would be refused. */
function download(review) {
  if (!review.decisions.all().length) return;
  const href = URL.createObjectURL(new Blob([review.decisions.csv(review)], { type: "text/csv" }));
  element("a", { href, download: FILE_NAME }).click();
}
