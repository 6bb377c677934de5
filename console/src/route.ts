// Where the console is. It lives in the URL's fragment, so a query never reaches a proxy's log.
import { useSyncExternalStore } from "react";

export const baseUrl = new URL(".", location.href).href;

function subscribe(changed: () => void) {
  addEventListener("popstate", changed);
  addEventListener("hashchange", changed);
  return () => {
    removeEventListener("popstate", changed);
    removeEventListener("hashchange", changed);
  };
}

function parse(hash: string) {
  const [, section = "", id = "", search] = /^#\/([^/?]*)\/?([^?]*)\??(.*)/.exec(hash) ?? [];
  return { section: section || "causes", id, params: new URLSearchParams(search) };
}

export function useRoute() {
  const route = parse(useSyncExternalStore(subscribe, () => location.hash));
  return { ...route, query: route.params.get("q") ?? "" };
}

/** Names this entry of the browser's history. Back and Forward return to the same name. */
export const useVisitName = () =>
  useSyncExternalStore(subscribe, () => {
    if (!history.state) history.replaceState(`${Date.now()} ${Math.random()}`, "");
    return history.state as string;
  });

/** The address of this page with these parameters changed. An empty one is left out. */
export function withParams(changes: Record<string, string>) {
  const { section, id, params } = parse(location.hash);
  for (const [name, value] of Object.entries(changes))
    if (value) params.set(name, value);
    else params.delete(name);
  const search = params.toString();
  return `#/${section}${id && `/${id}`}${search && `?${search}`}`;
}

/** A filter that lives in the address. Changing it adds no step for Back. */
export function useParam(name: string) {
  function set(value: string) {
    history.replaceState(history.state, "", withParams({ [name]: value }));
    dispatchEvent(new HashChangeEvent("hashchange"));
  }
  return [useRoute().params.get(name) ?? "", set] as const;
}

/** The same for one of the keys of `options`, of which the first is the default. */
export function useChoice<T extends string>(name: string, options: Record<T, unknown>) {
  const [text, setText] = useParam(name);
  const keys = Object.keys(options) as T[];
  const value = keys.find((key) => key === text) ?? keys[0]!;
  return { options: keys, value, onChange: (key: T) => setText(key === keys[0] ? "" : key) };
}

const withQuery = (path: string, q: string) =>
  q ? `${path}?${new URLSearchParams({ q }).toString()}` : path;

export const href = {
  causes: (query = "") => withQuery("#/causes", query),
  cause: (id: string) => `#/causes/${id}`,
  letters: (query = "") => withQuery("#/letters", query),
  letter: (id: string) => `#/letters/${id}`,
  job: (id: string) => `#/jobs/${id}`,
  drains: () => "#/drains",
  dialects: (query: string) => `${withQuery("#/rules", query)}&view=Try+dialects`,
  run: (id: string) => `#/archive/${id}`,
  archive: (query = "") => withQuery("#/archive", query),
};

export function go(target: string) {
  location.hash = target;
}
