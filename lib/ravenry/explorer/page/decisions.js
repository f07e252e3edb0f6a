// A reviewer's decisions. The browser keeps them under the result's path, so the result's folder is never written to.

const FORMAT = "ravenry-review-1";
const UNDECIDED = "";

export class Decisions {
  #prefix;
  #given;

  /** `given` are the verdicts that the run was given, by name. The reviewer's own overrule them. */
  constructor(result, table, given = {}) {
    this.#prefix = `${FORMAT}\n${result.path}\n${table}\n`;
    this.#given = new Map(Object.entries(given));
  }

  /** "yes", "no" or null. */
  of(name, given = this.#given.get(name)) {
    return (localStorage.getItem(this.#prefix + name) ?? given) || null;
  }

  /** With null, it is undecided again. Each has an entry of its own, so that two tabs cannot undo each other's. */
  set(name, verdict) {
    localStorage.setItem(this.#prefix + name, verdict ?? UNDECIDED);
  }

  /** Each name with its verdict, also if the present run does not list it. */
  all() {
    const names = new Set([...this.#given.keys(), ...this.#ownNames()]);
    return [...names].sort().map((name) => [name, this.of(name)]).filter(([, verdict]) => verdict);
  }

  /** How many differ from what the run was given, and so are not in its figures. */
  countNew() {
    return this.#ownNames().filter((name) => this.of(name) !== (this.#given.get(name) ?? null)).length;
  }

  forget() {
    for (const name of this.#ownNames()) localStorage.removeItem(this.#prefix + name);
  }

  /** The file that the review's flag reads. */
  csv({ name, verdict }) {
    return [[name, verdict], ...this.all()].map((row) => `${row.map(cell).join(",")}\r\n`).join("");
  }

  #ownNames() {
    return Object.keys(localStorage).filter((key) => key.startsWith(this.#prefix)).map((key) => key.slice(this.#prefix.length));
  }
}

/** A result may come from someone else, so a spreadsheet must not run what it names. */
function cell(text) {
  return /^\w+$/.test(text) ? text : `"'${text.replaceAll('"', '""')}"`;
}

export function verdictInWords(verdict) {
  return { yes: "Accepted", no: "Rejected" }[verdict] ?? "Undecided";
}
