// The cache of answers: how often they are renewed, how old they are, and what an error does.
import { Code, ConnectError } from "@connectrpc/connect";
import { QueryCache, QueryClient, type Query } from "@tanstack/react-query";

declare module "@tanstack/react-query" {
  interface Register {
    queryMeta: {
      /** It must stay the one that the operator has read, as a plan must. */
      frozen?: boolean;
      /** Its rows are read once, and other queries keep them current. */
      snapshot?: boolean;
    };
  }
}

export const REFRESH_MS = 5000;
/** A costly answer is renewed so seldom that dlo spends a tenth of its time on it. */
const REST_PER_WORK = 10;

export const codeOf = (error: unknown) => ConnectError.from(error).code;

/** Whether dlo gave no answer at all, as opposed to a refusal. */
export function isUnanswered(error: unknown) {
  const { cause, code, rawMessage } = ConnectError.from(error);
  // fetch tells of a failed connection with a TypeError, and a proxy with a bare status.
  const isUnreachable = cause instanceof TypeError || /^HTTP 50[234]$/.test(rawMessage);
  return isUnreachable || code === Code.DeadlineExceeded;
}

export const errorText = (error: unknown) =>
  isUnanswered(error) ? "dlo does not answer." : ConnectError.from(error).rawMessage;

export const cache: QueryClient = new QueryClient({
  defaultOptions: {
    queries: {
      retry: false,
      networkMode: "always",
      gcTime: 300_000,
      // A hidden tab asks for nothing, so it has to catch up.
      refetchOnWindowFocus: (query) => query.observers.some((each) => each.options.refetchInterval),
    },
    // Never hold a change back, to be made when the browser thinks that it is online again.
    mutations: { networkMode: "always" },
  },
  queryCache: new QueryCache({
    onError(error, query) {
      if (codeOf(error) === Code.Unauthenticated && query.queryKey[0] !== "caller")
        void cache.invalidateQueries({ queryKey: ["caller"] });
    },
  }),
});

/** What each query's last two answers took, with all their pages. */
const costs = new WeakMap<object, { startMs: number; lastMs: number; earlierMs: number }>();

cache.getQueryCache().subscribe((event) => {
  if (event.type !== "updated") return;
  const cost = costs.get(event.query) ?? { startMs: 0, lastMs: 0, earlierMs: 0 };
  costs.set(event.query, cost);
  if (event.action.type === "success") cost.lastMs += performance.now() - cost.startMs;
  if (event.action.type !== "fetch") return;
  cost.startMs = performance.now();
  if (!event.action.meta?.fetchMore) [cost.earlierMs, cost.lastMs] = [cost.lastMs, 0];
});

/** A `refetchInterval` for an answer that may take a scan. One slow answer does not slow it. */
export function paced(query: object) {
  const { lastMs = 0, earlierMs = 0 } = costs.get(query) ?? {};
  return Math.max(REFRESH_MS, REST_PER_WORK * Math.min(lastMs, earlierMs));
}

/** After a change, or when the operator asks. */
export function refresh() {
  void cache.invalidateQueries({ predicate: (query) => !query.meta?.frozen });
}

const isKeptAsItIs = ({ meta, state }: Query) => meta?.frozen || (meta?.snapshot && state.data);

/** When dlo answers again: asks anew for what failed, or still waits on a dead connection. */
export function recover() {
  void cache.invalidateQueries({
    predicate: (query) =>
      !isKeptAsItIs(query) && (!!query.state.error || query.state.fetchStatus === "fetching"),
  });
}

/** When the oldest answer on the page was given. One within its own `staleTime` is not old. */
export function oldestAnswerMs() {
  const shown = cache.getQueryCache().findAll({
    type: "active",
    stale: true,
    predicate: (query) => query.state.dataUpdatedAt > 0 && !isKeptAsItIs(query),
  });
  return Math.min(Date.now(), ...shown.map((query) => query.state.dataUpdatedAt));
}
