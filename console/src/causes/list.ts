// The first causes of a query. The server counts and orders them all, and sends only those.
import { api } from "../api/client";
import { usePages } from "../api/pages";
import type { CauseOrder } from "../gen/dlo/v1/dead_letter_service_pb";
import { useRemembered } from "../visit";
import { useSteadyRows } from "../widgets/steadyRows";

const ROWS = 50;
/** Causes are asked for in these steps, so that "Load more" seldom needs a new count. */
const LIMIT_STEP = 200;
const LIMIT_MAX = 100_000;

export function useCauses(query: string, order: CauseOrder) {
  const key = ["causes", query, String(order)];
  const [rows, setRows] = useRemembered(`rows ${key.join()}`, ROWS);
  const limit = Math.min(LIMIT_MAX, Math.ceil(rows / LIMIT_STEP) * LIMIT_STEP);
  const list = usePages({
    key,
    extent: limit,
    fetch: (pageToken, signal) =>
      api.letters.listCauses({ query, order, pageSize: 1000, limit, pageToken }, { signal }),
    items: (page) => page.causes,
    live: true,
  });
  const steady = useSteadyRows(key.join(), list.items, (cause) => cause.id, rows);
  const { summary, countedSoFar = 0n } = list.pages.at(-1) ?? {};
  const causeCount = Number(summary?.causeCount ?? 0);
  const isShort = list.items.length < Math.min(rows, causeCount);
  const failed = isShort && list.query.isError && !list.query.isFetching;
  const growing = {
    query: { hasNextPage: isShort || causeCount > rows, error: list.query.error },
    following: isShort && !failed,
    failed,
    more: () => (failed ? void list.query.refetch() : setRows(rows + ROWS)),
    stop: () => setRows(list.items.length),
  };
  return { list, steady, summary, countedSoFar, paging: list.complete ? growing : list };
}
