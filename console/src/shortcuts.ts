// The keys that work on every page: / for the query, j and k for rows, x to tick one.
function step(by: number) {
  const links = [...document.querySelectorAll<HTMLElement>("a.row-link")];
  const row = document.activeElement?.closest("tr");
  links[links.findIndex((link) => row?.contains(link)) + by]?.focus();
}

const SHORTCUTS: Record<string, () => void> = {
  "/": () => document.querySelector<HTMLElement>("[role=combobox], [role=search] input")?.focus(),
  j: () => step(1),
  k: () => step(-1),
  x: () => document.activeElement?.closest("tr")?.querySelector("input")?.click(),
};

export function listenForShortcuts() {
  function pressed(event: KeyboardEvent) {
    const shortcut = SHORTCUTS[event.key];
    const typing = (event.target as Element).closest(
      "input:not([type=checkbox]), textarea, dialog",
    );
    if (!shortcut || typing || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    shortcut();
  }
  addEventListener("keydown", pressed);
  return () => removeEventListener("keydown", pressed);
}
