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

const LINE_OF_CODE = /^\s*(?:(?:async |export |pub )?(?:def|class|function|func|fn) [\w(].*[(){:,]|import [\w.]+;?|from [\w.]+ import .*|#include.*|[\w.[\], ]*\w\]? [-+*:]?= \S.*|.*\) ?[{;]|[}\])]+[;,]?)\s*$|^\s+(?:return(?: .*)?|>>> .*|(?:if|elif|else|for|while|try|except|with)\b.*[:{])\s*$/;
const LONGEST_LINE_OF_CODE = 200;

/** Whether two lines or more, and a tenth of all, are plainly those of a program. */
export function isCode(text) {
  const lines = text.split("\n").filter((line) => line.trim());
  const code = lines.filter((line) => line.length <= LONGEST_LINE_OF_CODE && LINE_OF_CODE.test(line)).length;
  return code >= Math.max(2, lines.length / 10);
}

export function textClass(text) {
  return isCode(text) ? "prose code" : "prose";
}

const knownFiles = new Set();

/** For `JSON.parse`: takes note of every file that the server names, so that two of one name can be told apart. */
export function notingFiles(key, value) {
  if (key === "file" && typeof value === "string") knownFiles.add(value);
  return value;
}

/** The shortest end of its path that no other known file has. */
function shortPath(file) {
  const folders = file.split("/");
  let path = folders.pop();
  const isShared = () => [...knownFiles].some((other) => other !== file && other.endsWith(`/${path}`));
  while (folders.length && isShared()) path = `${folders.pop()}/${path}`;
  return path;
}

/** Such as "corpus.jsonl, line 8, licence MIT". */
export function whereInFile({ file, line, meta }) {
  const page = meta?.page && meta.pages && `page ${meta.page}`;
  const license = meta?.license && `licence ${meta.license}`;
  return [shortPath(file ?? ""), line != null && `line ${number(line)}`, page, license].filter(Boolean).join(", ");
}

/** Its title and author, its path in a repository, its address, or else its id. */
export function documentTitle({ document, meta }) {
  if (meta?.title) return meta.author ? `${meta.title}, by ${meta.author}` : meta.title;
  if (meta?.repo_name) return [meta.repo_name, meta.path].filter(Boolean).join("/");
  return meta?.url ?? meta?.path ?? `Document ${document}`;
}
