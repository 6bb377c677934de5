// Paged methods. A page may be empty before the end, so only the token says when a list is over.
import { useInfiniteQuery } from "@tanstack/react-query";
import { useContext, useEffect, useState } from "react";
import { useRemembered, Visit } from "../visit";
import { paced } from "./cache";

interface Page {
  nextPageToken: string;
}

interface Paging<P, Item> {
  key: string[];
  /** How much of the list `fetch` asks for. The last answer stays until the longer one is there. */
  extent?: number;
  fetch: (pageToken: string, signal: AbortSignal) => Promise<P>;
  items: (page: P) => Item[];
  /** How many items to fetch before waiting to be asked for more; all by default. */
  step?: number;
  /** Refreshes by itself, and more seldom the longer that takes. */
  live?: boolean;
  /** Is read once for each visit of its page, and again only after a change or when asked. */
  snapshot?: boolean;
}

export function usePages<P extends Page, Item>(paging: Paging<P, Item>) {
  const { key, extent = 0, fetch, items, step = Infinity, live, snapshot } = paging;
  const list = JSON.stringify(key);
  const visit = useContext(Visit);
  const [wanted, setWanted] = useRemembered(`wanted ${list} ${extent}`, step);
  const query = useInfiniteQuery({
    queryKey: [...key, extent, snapshot && visit],
    queryFn: ({ pageParam, signal }) => fetch(pageParam, signal),
    initialPageParam: "",
    getNextPageParam: (page) => page.nextPageToken || undefined,
    // A count that was stopped would only be read again to where it is.
    refetchInterval: live && (wanted > 0 || step < Infinity) && paced,
    staleTime: snapshot ? Infinity : 0,
    meta: { snapshot },
  });
  const { hasNextPage, isFetching, isError, fetchNextPage } = query;
  const fetched = query.data?.pages;
  const isShort = hasNextPage && (fetched ?? []).flatMap(items).length < wanted;
  const following = isShort && (!isError || isFetching);
  useEffect(() => {
    if (following && !isFetching) void fetchNextPage();
  }, [following, isFetching, fetchNextPage, fetched?.length]);

  // A refresh may need more pages than the answer before it, which stays until they are there.
  const [whole, setWhole] = useState<{ list: string; pages: P[] }>();
  if (fetched && !hasNextPage && (whole?.pages !== fetched || whole.list !== list))
    setWhole({ list, pages: fetched });
  const earlier = step === Infinity && whole?.list === list ? whole.pages : undefined;
  const pages = earlier ?? fetched ?? [];
  const found = pages.flatMap(items);

  return {
    query,
    pages,
    items: found,
    following,
    failed: isShort && !following,
    complete: pages.length > 0 && !pages.at(-1)!.nextPageToken,
    more() {
      setWanted(found.length + step);
      if (isError) void fetchNextPage();
    },
    stop: () => setWanted(0),
  };
}

export async function* eachPage<P extends Page>(fetch: (pageToken: string) => Promise<P>) {
  let pageToken = "";
  do {
    const page = await fetch(pageToken);
    yield page;
    pageToken = page.nextPageToken;
  } while (pageToken);
}
