// The cache of answers, and what it does about errors.
import { Code, ConnectError } from "@connectrpc/connect";
import { QueryCache, QueryClient } from "@tanstack/react-query";

export const REFRESH_MS = 5000;

export const codeOf = (error: unknown) => ConnectError.from(error).code;

export function errorText(error: unknown) {
  const { cause, rawMessage } = ConnectError.from(error);
  // fetch tells of a failed connection with a TypeError.
  return cause instanceof TypeError ? "dlo does not answer. Is it running?" : rawMessage;
}

export const cache: QueryClient = new QueryClient({
  defaultOptions: {
    queries: { retry: false, refetchOnWindowFocus: false, networkMode: "always", gcTime: 60_000 },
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

/** After a change. A plan is left alone: it must stay the one that the operator has read. */
export function refresh() {
  void cache.invalidateQueries({ predicate: (query) => !query.meta?.frozen });
}
