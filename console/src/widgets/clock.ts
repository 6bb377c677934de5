// One timer for all that changes with the time of day.
import { useSyncExternalStore } from "react";

const watchers = new Set<() => void>();
let nowMs = Date.now();

setInterval(() => {
  nowMs = Date.now();
  watchers.forEach((watcher) => watcher());
}, 1000);

function subscribe(watcher: () => void) {
  watchers.add(watcher);
  return () => watchers.delete(watcher);
}

/** Asks `read` every second, and renders again when it gives another text. */
export const useClock = (read: (nowMs: number) => string | undefined) =>
  useSyncExternalStore(subscribe, () => read(nowMs));
