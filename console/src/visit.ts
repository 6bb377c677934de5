// What Back and Forward return to beside the address: the rows loaded, the ticks, and the place.
import { createContext, useContext, useLayoutEffect, useReducer, useRef } from "react";
import type { RefObject } from "react";

/** The name of the entry in the browser's history that is being shown. */
export const Visit = createContext("");

/** As many as a browser's history holds. */
const VISITS_MAX = 50;
/** How long rows that are still loading may move the place that was returned to. */
const SETTLE_MS = 10_000;

const visits = new Map<string, Map<string, unknown>>();

function memoryOf(visit: string) {
  const memory = visits.get(visit) ?? new Map<string, unknown>();
  visits.delete(visit);
  visits.set(visit, memory);
  if (visits.size > VISITS_MAX) visits.delete(visits.keys().next().value!);
  return memory;
}

/** State that belongs to this visit of a page, and is there again after Back. */
export function useRemembered<T>(name: string, initial: T) {
  const memory = memoryOf(useContext(Visit));
  const [, render] = useReducer((count: number) => count + 1, 0);
  function set(value: T) {
    memory.set(name, value);
    render();
  }
  return [(memory.get(name) as T | undefined) ?? initial, set] as const;
}

interface Place {
  scrollY: number;
  /** The link of the row that had the focus, and how far down the window it was. */
  row?: { href: string; top: number };
}

const rowLinks = () => [...document.querySelectorAll<HTMLAnchorElement>("a.row-link")];

function currentPlace(): Place {
  const link = rowLinks().find((each) => each === document.activeElement);
  return { scrollY, row: link && { href: link.href, top: link.getBoundingClientRect().top } };
}

function goTo({ scrollY, row }: Place) {
  const link = rowLinks().find(({ href }) => href === row?.href);
  if (!row || !link) return scrollTo(0, scrollY);
  scrollBy(0, link.getBoundingClientRect().top - row.top);
  link.focus({ preventScroll: true });
}

/** Goes there, and again as the page fills, until the operator takes over or `signal` aborts. */
function returnTo(place: Place, signal: AbortSignal) {
  const filling = new ResizeObserver(() => goTo(place));
  const stop = () => filling.disconnect();
  filling.observe(document.body);
  goTo(place);
  setTimeout(stop, SETTLE_MS);
  signal.addEventListener("abort", stop);
  for (const event of ["wheel", "pointerdown", "keydown", "input"])
    addEventListener(event, stop, { signal });
}

/** Opens another `page` at its top, and one that was visited before where it was left. */
export function usePlace(visit: string, page: string, main: RefObject<HTMLElement | null>) {
  const lastPage = useRef<string>(undefined);
  useLayoutEffect(() => {
    history.scrollRestoration = "manual";
    const left = new AbortController();
    const memory = memoryOf(visit);
    const place = memory.get("place") as Place | undefined;
    if (lastPage.current !== page) {
      main.current?.focus();
      scrollTo(0, 0);
    }
    lastPage.current = page;
    if (place) returnTo(place, left.signal);
    // Ahead of the listeners that replace the page.
    const first = { capture: true, signal: left.signal };
    addEventListener("popstate", () => memory.set("place", currentPlace()), first);
    return () => left.abort();
  }, [visit, page, main]);
}
