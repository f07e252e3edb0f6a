// The page reads well without this script. It adds the tools of item lists, fits wide tables to a narrow page, and
// sets quoted text as code or as running prose.

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

class ItemList {
  constructor(root) {
    this.root = root;
    this.search = root.querySelector("input");
    this.order = root.querySelector("select");
    this.pageSize = this.limit = Number(root.dataset.page);
    this.items = [...root.querySelectorAll("[data-csv]")].map((element) => ({
      element,
      ranks: element.dataset.ranks.split(","),
      text: folded(`${element.dataset.csv} ${element.textContent}`),
    }));
    this.sorted = this.items;
    this.headings = [...root.querySelectorAll(":scope > .scroll > table > thead th")];
    this.headings.forEach((heading, at) => this.sortOnClick(heading, at + 1));
    this.search.addEventListener("input", () => this.show(this.pageSize));
    this.order.addEventListener("change", () => this.sort());
    root.querySelector(".more").addEventListener("click", () => this.show(this.limit + 5 * this.pageSize));
    root.querySelector(".all").addEventListener("click", () => this.show(Infinity));
    root.querySelector(".export").addEventListener("click", () => this.save());
    root.querySelector(".tools").hidden = false;
    this.show(this.pageSize);
  }

  sortOnClick(heading, column) {
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: heading.textContent });
    const first = heading.classList.contains("figure") ? -column : column;
    button.addEventListener("click", () => {
      this.order.value = Number(this.order.value) === first ? -first : first;
      this.sort();
    });
    heading.replaceChildren(button);
  }

  // The order is a column's number from 1, negative to descend. Items with no value come last either way.
  sort() {
    const order = Number(this.order.value);
    const column = Math.abs(order) - 1;
    const place = ({ ranks }) => (ranks[column] ? Math.sign(order) * ranks[column] : Number.MAX_SAFE_INTEGER);
    this.sorted = [...this.items].sort((one, other) => place(one) - place(other));
    this.items[0].element.parentNode.append(...this.sorted.map((item) => item.element));
    this.headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    this.headings[column]?.setAttribute("aria-sort", order > 0 ? "ascending" : "descending");
    this.show(this.limit);
  }

  show(limit) {
    const words = folded(this.search.value).split(/\s+/).filter(Boolean);
    this.limit = limit;
    this.matching = [];
    for (const item of this.sorted) {
      item.element.hidden = !words.every((word) => item.text.includes(word));
      if (!item.element.hidden) this.matching.push(item);
      item.element.classList.toggle("later", this.matching.length > limit);
    }
    const found = this.matching.length;
    const paging = this.root.querySelector(".paging");
    paging.hidden = !words.length && found <= limit;
    paging.classList.toggle("searched", words.length > 0);
    paging.querySelectorAll("button").forEach((button) => (button.hidden = found <= limit));
    this.root.querySelector(".export").disabled = !found;
    this.describe(limit);
    this.root.querySelectorAll("table").forEach(fitTable);
  }

  describe(limit) {
    const [found, noun, query] = [this.matching.length, this.root.dataset.noun, this.search.value.trim()];
    const matching = query ? ` that ${found === 1 ? "matches" : "match"} “${query}”` : "";
    this.root.querySelector("[role=status]").textContent = found
      ? `Showing ${Math.min(limit, found).toLocaleString("en")} of ${counted(found, noun)}${matching}.`
      : `No ${noun} in this list matches “${query}”. Try fewer words.`;
  }

  // Every item that matches, in the order shown. The byte-order mark tells a spreadsheet that it is UTF-8.
  save() {
    const lines = [this.root.dataset.header, ...this.matching.map((item) => item.element.dataset.csv)];
    const file = new Blob(["\ufeff", ...lines.map((line) => `${line}\r\n`)], { type: "text/csv" });
    const link = document.createElement("a");
    link.href = URL.createObjectURL(file);
    link.download = `${this.root.dataset.noun.replaceAll(" ", "-")}s.csv`;
    link.click();
  }

  reveal(element) {
    this.search.value = "";
    this.show(Math.max(this.limit, this.sorted.findIndex((item) => item.element.contains(element)) + 1));
  }
}

// Calls `visit` with each cell of the rows and the columns that it covers.
function forEachCell(rows, visit) {
  const takenUntil = [];
  [...rows].forEach((row, at) => {
    let column = 0;
    for (const cell of row.cells) {
      while (takenUntil[column] > at) column += 1;
      const columns = Array.from({ length: cell.colSpan }, (_, offset) => column + offset);
      columns.forEach((covered) => (takenUntil[covered] = at + cell.rowSpan));
      visit(cell, columns);
    }
  });
}

function labelCells(table) {
  const titles = [];
  forEachCell(table.querySelectorAll(":scope > thead > tr:not(.printed-title)"), (cell, columns) => {
    const title = [...cell.childNodes].map((node) => node.textContent).join(" ").replace(/[ \n]+/g, " ").trim();
    if (title) columns.forEach((column) => (titles[column] ??= []).push(title));
  });
  for (const body of table.tBodies) {
    forEachCell(body.rows, (cell, [column]) => (cell.dataset.label = titles[column]?.join(" · ") ?? ""));
  }
  table.dataset.labelled = "";
}

// A table that is wider than its place is set tighter. Failing that it becomes a block per row, with headings over cells.
function fitTable(table) {
  const fits = () => table.offsetWidth <= (table.closest(".scroll") ?? table.parentNode).clientWidth + 1;
  table.classList.remove("tight", "stacked");
  if (fits()) return;
  table.classList.add("tight");
  if (fits()) return;
  if (!("labelled" in table.dataset)) labelCells(table);
  table.classList.replace("tight", "stacked");
}

const fitTables = (within = document) => within.querySelectorAll("table").forEach(fitTable);
const lists = [...document.querySelectorAll(".items")].filter((root) => root.querySelector("[data-csv]")).map((root) => new ItemList(root));

const CODE_LINE = /[{}]\s*$|[)\]];\s*$|^\s*(def|class|if|elif|for|while|with)\b.*[):\]\w]:\s*$|^\s*[\w.[\]]+ [-+*]?= \S|^\s*(#include|import [\w.]+;?$)|^\s{2,}return\b/;
const FULL_LINE = 50;

// Code keeps its lines, and so does verse. Prose that was wrapped at a fixed width keeps only its paragraphs.
function setText(element) {
  const lines = element.textContent.split("\n").filter((line) => line.trim());
  if (lines.length < 2) return;
  const share = (some, test) => some.filter(test).length / some.length;
  if (share(lines, (line) => line.length < 500 && CODE_LINE.test(line)) >= 0.25) return element.classList.add("code");
  if (share(lines.slice(lines.length > 2 ? 1 : 0, -1), (line) => line.length >= FULL_LINE && line.length < 130) < 0.5) return;
  const nodes = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (nodes.nextNode()) {
    const node = nodes.currentNode;
    node.data = node.data.replace(/\s+/g, (gap) => (/\n[^]*\n/.test(gap) ? "\n\n" : " "));
  }
}

function revealTarget(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!target) return null;
  lists.find((list) => list.root.contains(target))?.reveal(target);
  for (let fold = target.closest("details"); fold; fold = fold.parentNode.closest("details")) fold.open = true;
  return target;
}

let [openedForPrint, fittedWidth] = [[], innerWidth];
addEventListener("beforeprint", () => {
  openedForPrint = [...document.querySelectorAll("details:not([open])")];
  openedForPrint.forEach((details) => (details.open = true));
  document.body.classList.add("paper");
  lists.forEach((list) => list.root.classList.contains("printed-whole") && list.describe(Infinity));
  fitTables();
});
addEventListener("afterprint", () => {
  openedForPrint.forEach((details) => (details.open = false));
  document.body.classList.remove("paper");
  lists.forEach((list) => list.describe(list.limit));
  fitTables();
});
addEventListener("resize", () => {
  if (innerWidth !== fittedWidth) fitTables();
  fittedWidth = innerWidth;
});
addEventListener("toggle", (event) => event.target.open && fitTables(event.target), true);
addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link) return;
  // The browser scrolls there itself, once it has noted the place that Back returns to.
  const target = revealTarget(link.hash);
  // In a notebook's frame, following the link would load the notebook's own address.
  if (location.href === "about:srcdoc") {
    event.preventDefault();
    target?.scrollIntoView();
  }
});
document.querySelectorAll(".text").forEach(setText);
fitTables();
revealTarget(location.hash)?.scrollIntoView();
