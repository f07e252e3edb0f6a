// Light or dark: as the system has it, unless the reader has chosen.

const KEY = "ravenry-theme";

export function offerThemes(select) {
  select.value = localStorage.getItem(KEY) ?? "";
  document.documentElement.dataset.theme = select.value;
  select.addEventListener("change", () => {
    localStorage.setItem(KEY, select.value);
    document.documentElement.dataset.theme = select.value;
  });
}
