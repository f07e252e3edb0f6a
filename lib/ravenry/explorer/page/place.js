// The reader's place in a view: what is unfolded, what has the focus, and how far it is scrolled. Back returns to it.

const STORED = "ravenry-places-1";
const MOST_KEPT = 200;
const FOCUSABLE = "a[href], button, input, select, textarea, summary, [role=button]";

const main = document.querySelector("main");
/** By entry of the browser's history. They outlast a reload, and a visit to a report. */
const places = new Map(JSON.parse(sessionStorage.getItem(STORED) ?? "[]"));

export function currentPlace() {
  const focused = document.activeElement;
  return {
    id: focused.id,
    position: focused.id ? -1 : all(FOCUSABLE).indexOf(focused),
    folds: all("details").map((fold) => fold.open),
    inner: all("[data-scrolls]").map((box) => box.scrollTop),
    top: scrollY,
  };
}

export function rememberPlace(entry) {
  places.delete(entry);
  places.set(entry, currentPlace());
}

export function storePlaces() {
  sessionStorage.setItem(STORED, JSON.stringify([...places].slice(-MOST_KEPT)));
}

/** Whether the entry has been shown before. */
export function returnToPlace(entry) {
  const place = places.get(entry);
  if (!place) return false;
  unfold(place);
  all("[data-scrolls]").forEach((box, at) => (box.scrollTop = place.inner[at] ?? 0));
  focusOn(document.getElementById(place.id) ?? all(FOCUSABLE)[place.position]);
  scrollTo(0, place.top);
  return true;
}

/** Within a view, the keyboard stays on the control that was used. */
export function keepPlace(place) {
  const kept = document.getElementById(place.id);
  kept?.closest("details > :not(summary)")?.parentElement.setAttribute("open", "");
  focusOn(kept);
}

export function startAtTop() {
  scrollTo(0, 0);
  focusOn(null);
}

function unfold({ folds }) {
  const present = all("details");
  if (present.length === folds.length) present.forEach((fold, at) => (fold.open = folds[at]));
}

function focusOn(wanted) {
  const target = wanted ?? main.querySelector("[data-first]") ?? main.querySelector("h1, h2");
  if (target && target.tabIndex < 0) target.tabIndex = -1;
  target?.focus({ preventScroll: true });
}

function all(selector) {
  return [...main.querySelectorAll(selector)];
}
