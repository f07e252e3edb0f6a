// Making elements. A string always becomes a text node, so nothing in a corpus or a result is read as markup.

/** Attributes named onEVENT are listeners. Attributes and children that are null, undefined or false are left out. */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (!isGiven(value)) continue;
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else made.setAttribute(name, value === true ? "" : value);
  }
  for (const child of children.flat(Infinity).filter(isGiven)) made.append(child);
  return made;
}

/** A form that hands its fields to `submitted`, as an object and as `FormData`. */
export function form(attributes, submitted, ...children) {
  function onsubmit(event) {
    event.preventDefault();
    const data = new FormData(event.target);
    submitted(Object.fromEntries(data), data);
  }
  return element("form", { ...attributes, onsubmit }, children);
}

function isGiven(value) {
  return value != null && value !== false;
}
