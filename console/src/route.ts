// Where the console is. It lives in the URL's fragment, so a query never reaches a proxy's log.
import { useSyncExternalStore } from "react";

export const baseUrl = new URL(".", location.href).href;

function subscribe(changed: () => void) {
  addEventListener("hashchange", changed);
  return () => removeEventListener("hashchange", changed);
}

export function useRoute() {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  const [, section = "", id = "", search] = /^#\/([^/?]*)\/?([^?]*)\??(.*)/.exec(hash) ?? [];
  return { section: section || "causes", id, query: new URLSearchParams(search).get("q") ?? "" };
}

const withQuery = (path: string, q: string) =>
  q ? `${path}?${new URLSearchParams({ q }).toString()}` : path;

export const href = {
  causes: (query = "") => withQuery("#/causes", query),
  cause: (id: string) => `#/causes/${id}`,
  letters: (query = "") => withQuery("#/letters", query),
  letter: (id: string) => `#/letters/${id}`,
  job: (id: string) => `#/jobs/${id}`,
  archive: (query = "") => withQuery("#/archive", query),
};

export function go(target: string) {
  location.hash = target;
}
