// Keeps letters current. Their content is read once, and after that only their states, so a page
// that stays open adds nothing to the audit log.
import { Code } from "@connectrpc/connect";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { codeOf, paced, REFRESH_MS } from "../api/cache";
import { api } from "../api/client";
import { eachPage, usePages } from "../api/pages";
import type { Letter } from "../gen/dlo/v1/letter_pb";
import { idQuery, IDS_PER_QUERY } from "../text/query";
import { useRemembered } from "../visit";

const PAGE = 50;
const STATES_PAGE = 250;
/** Past this many, new letters are not counted. */
const NEW_MAX = 200;

const pagesOfStates = (query: string, signal: AbortSignal) =>
  eachPage((pageToken) =>
    api.letters.searchLetters(
      { query, onlyStates: true, pageSize: STATES_PAGE, pageToken },
      { signal },
    ),
  );

/** Null for a letter that has left the store. */
async function statesOf(ids: string[], signal: AbortSignal) {
  const states = new Map<string, Letter | null>(ids.map((id) => [id, null]));
  for (let at = 0; at < ids.length; at += IDS_PER_QUERY)
    for await (const page of pagesOfStates(idQuery(ids.slice(at, at + IDS_PER_QUERY)), signal))
      for (const letter of page.letters) states.set(letter.id, letter);
  return states;
}

/** What `query` matches now, from the newest letter down to the id `oldest`, beside what is shown. */
async function compare(query: string, shown: string[], oldest: string, signal: AbortSignal) {
  const isShown = new Set(shown);
  const matching = new Map<string, Letter>();
  let [newCount, mayBeMore] = [0, false];
  for await (const { letters, nextPageToken } of pagesOfStates(query, signal)) {
    for (const letter of letters) matching.set(letter.id, letter);
    newCount += letters.filter(({ id }) => id > oldest && !isShown.has(id)).length;
    if (!nextPageToken || letters.some(({ id }) => id <= oldest)) break;
    mayBeMore = newCount >= NEW_MAX;
    if (mayBeMore) break;
  }
  const others = shown.filter((id) => !matching.has(id));
  const states = new Map([...matching, ...(await statesOf(others, signal))]);
  return { states, others, newCount, mayBeMore };
}

function withState(letter: Letter, now?: Letter | null): Letter {
  if (!now || now.revision <= letter.revision) return letter;
  return { ...letter, state: now.state, doubt: now.doubt, revision: now.revision };
}

/** A query's letters. Rows come and go only when the operator asks, or has changed something. */
export function useLetters(query: string) {
  const list = usePages({
    key: ["letters", query],
    fetch: (pageToken, signal) =>
      api.letters.searchLetters({ query, pageSize: PAGE, pageToken }, { signal }),
    items: (page) => page.letters,
    step: PAGE,
    snapshot: true,
  });
  // A letter that was ticked keeps its row, even when newer ones push it off the list.
  const [ticks, setTicks] = useRemembered(`ticks ${query}`, {
    ids: new Set<string>(),
    kept: [] as Letter[],
  });
  const byId = new Map([...ticks.kept, ...list.items].map((letter) => [letter.id, letter]));
  const ids = [...byId.keys()].sort().reverse();
  const oldest = list.complete ? "" : list.items.at(-1)?.id;
  const { refetch, isFetching } = list.query;
  const watching = useQuery({
    queryKey: ["letter states", query, ids, oldest],
    queryFn: ({ signal }) => compare(query, ids, oldest ?? "", signal),
    enabled: oldest !== undefined && !list.following,
    refetchInterval: paced,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const states = watching.data?.states;
  const changes = watching.isPlaceholderData || isFetching ? undefined : watching.data;
  const items = ids.map((id) => withState(byId.get(id)!, states?.get(id)));

  const isWaitedFor = ids.length === 0 && !!watching.data?.newCount && !watching.isPlaceholderData;
  useEffect(() => {
    if (isWaitedFor) void refetch();
  }, [isWaitedFor, refetch, watching.dataUpdatedAt]);

  const keptIds = new Set(ticks.kept.map(({ id }) => id));
  const hasLeft = ({ id }: Letter) => states?.get(id) === null;
  function tick(letters: Letter[]) {
    const added = letters.filter(({ id }) => !keptIds.has(id));
    setTicks({ ids: new Set(letters.map(({ id }) => id)), kept: [...ticks.kept, ...added] });
  }
  const ticked = items.filter((letter) => ticks.ids.has(letter.id) && !hasLeft(letter));
  return {
    ...list,
    items,
    hasLeft,
    ticked,
    /** Ticks these letters, and no others. */
    tick,
    clearTicks: () => setTicks({ ids: new Set(), kept: [] }),
    news: {
      count: changes?.newCount ?? 0,
      mayBeMore: changes?.mayBeMore,
      isOutdated: !!changes?.others.some((id) => !ticks.ids.has(id)),
      show() {
        setTicks({ ids: ticks.ids, kept: ticked });
        void refetch();
      },
    },
  };
}

/** One letter, read again whenever it has changed. */
export function useLetter(id: string) {
  const found = useQuery({
    queryKey: ["letter", id],
    queryFn: ({ signal }) => api.letters.getLetter({ id }, { signal }),
    meta: { snapshot: true },
  });
  const { refetch, data, error } = found;
  const isGone = !!error && codeOf(error) === Code.NotFound;
  const { data: revision, dataUpdatedAt } = useQuery({
    queryKey: ["letter revision", id],
    queryFn: async ({ signal }) =>
      [...(await statesOf([id], signal)).values()].at(-1)?.revision ?? null,
    enabled: !!data && !isGone,
    refetchInterval: REFRESH_MS,
    gcTime: 0,
  });
  const shownRevision = data?.letter?.archived ? null : data?.letter?.revision;
  const hasChanged = !isGone && revision !== undefined && revision !== shownRevision;
  useEffect(() => {
    if (hasChanged) void refetch();
  }, [hasChanged, refetch, dataUpdatedAt]);
  return { ...found, data: isGone ? undefined : data };
}
