// The way back up from a result, a step or an item.

import { addressOf } from "../address.js";
import { element } from "../dom.js";

/** A result's name, and if it is a step of a joint audit, the names of that audit and of the step. */
export function partsOfName(result) {
  const [given, , ...step] = result.split("/");
  return step.length ? { audit: given, own: step.join("/") } : { audit: null, own: given };
}

/** Links to what lies above the result, and then the `further` ones, each as [words, address]. */
export function trail(result, ...further) {
  const { audit } = partsOfName(result);
  const above = [["Results", addressOf("results")], ...(audit ? [[audit, addressOf("result", { result: audit })]] : [])];
  const links = [...above, ...further].map(([words, href]) => element("li", {}, element("a", { href }, words)));
  return element("nav", { class: "trail", "aria-label": "Above this view" }, element("ol", {}, links));
}

export function trailToTable({ result, table }, title) {
  return trail(result, [partsOfName(result).own, addressOf("result", { result })], [title, addressOf("result", { result, table })]);
}
