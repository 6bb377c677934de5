// Keeps the rows of a list that refreshes where they are, while somebody may be about to use one.
import { useEffect, useReducer, useRef } from "react";

/** A finger gives no warning, so on a touch screen a list is always in use. */
const isInUse = () =>
  matchMedia("(hover: none)").matches ||
  !!document.querySelector("table:hover, table :focus-visible, .news:hover, dialog[open]");

/**
 * The first `limit` of `items`. While the list is in use, its rows get their new values in their
 * old order, and `News` offers the rest. Another `list`, such as a new filter, starts afresh.
 */
export function useSteadyRows<Item>(
  list: string,
  items: Item[],
  idOf: (item: Item) => string,
  limit = Infinity,
) {
  const shown = useRef<{ list: string; rows: Item[] }>(undefined);
  const [, render] = useReducer((count: number) => count + 1, 0);
  const current = new Map(items.map((item) => [idOf(item), item]));
  const due = items.slice(0, limit);
  const held = shown.current?.list === list && isInUse() ? shown.current.rows : [];
  const heldIds = new Set(held.map(idOf));
  const isNew = (item: Item) => !heldIds.has(idOf(item));

  // Rows after the last one move nothing, and are how a list grows when more is loaded.
  const places = new Map(due.map((item, place) => [idOf(item), place]));
  const last = held.map((row) => places.get(idOf(row))).findLast((place) => place !== undefined);
  const end = held.length === 0 ? 0 : (last ?? due.length) + 1;
  const rows = [
    ...held.map((row) => current.get(idOf(row)) ?? row),
    ...due.slice(end).filter(isNew),
  ];
  useEffect(() => {
    shown.current = { list, rows };
  });

  return {
    rows,
    /** Its values are old, so they must not be shown. */
    hasLeft: (row: Item) => !current.has(idOf(row)),
    count: due.slice(0, end).filter(isNew).length,
    isOutdated: rows.some((row, place) => places.get(idOf(row)) !== place),
    show() {
      shown.current = undefined;
      render();
    },
  };
}
