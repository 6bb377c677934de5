// Paged methods. A page may be empty before the end, so only the token says when a list is over.
import { useInfiniteQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { REFRESH_MS } from "./cache";

interface Page {
  nextPageToken: string;
}

interface Paging<P, Item> {
  key: string[];
  fetch: (pageToken: string, signal: AbortSignal) => Promise<P>;
  items: (page: P) => Item[];
  /** How many items to fetch before waiting to be asked for more; all by default. */
  step?: number;
  /** Refreshes by itself while it is one page, which a long scan never is. */
  live?: boolean;
}

export function usePages<P extends Page, Item>({
  key,
  fetch,
  items,
  step = Infinity,
  live,
}: Paging<P, Item>) {
  const list = JSON.stringify(key);
  const [asked, setAsked] = useState({ list, wanted: step });
  const wanted = asked.list === list ? asked.wanted : step;
  const setWanted = (wanted: number) => setAsked({ list, wanted });
  const query = useInfiniteQuery({
    queryKey: key,
    queryFn: ({ pageParam, signal }) => fetch(pageParam, signal),
    initialPageParam: "",
    getNextPageParam: (page) => page.nextPageToken || undefined,
    refetchInterval: ({ state }) => (live && state.data?.pages.length === 1 ? REFRESH_MS : false),
  });
  const pages = query.data?.pages ?? [];
  const found = pages.flatMap(items);
  const { hasNextPage, isFetching, isError, fetchNextPage } = query;
  const following = hasNextPage && !isError && found.length < wanted;
  useEffect(() => {
    if (following && !isFetching) void fetchNextPage();
  }, [following, isFetching, fetchNextPage, pages.length]);

  return {
    query,
    pages,
    items: found,
    following,
    complete: pages.length > 0 && !hasNextPage,
    more: () => setWanted(found.length + step),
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
