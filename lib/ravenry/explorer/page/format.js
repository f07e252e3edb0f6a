// Numbers and names as people read them.

export function number(value) {
  return value.toLocaleString("en-US");
}

export function counted(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Whole percent, but never rounded to none or to all. */
export function percent(share) {
  const whole = Math.round(100 * share);
  if (whole === 0 && share > 0) return "<1%";
  return whole === 100 && share < 1 ? ">99%" : `${whole}%`;
}

export function dateAndTime(stamp) {
  return new Date(stamp).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/** Such as "corpus.jsonl, line 8". */
export function whereInFile({ file, line }) {
  const name = (file ?? "").split("/").pop();
  return line == null ? name : `${name}, line ${number(line)}`;
}
