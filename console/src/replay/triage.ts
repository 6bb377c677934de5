// Discarding and reopening by query, and working out how to take a discard back.
import { api } from "../api/client";
import { eachPage } from "../api/pages";
import type { PassedOver } from "../gen/dlo/v1/dead_letter_service_pb";
import { idQuery, IDS_PER_QUERY, withoutStates } from "../text/query";

export type Kind = "discard" | "reopen";

const UNDO_IDS_MAX = 10_000;

interface Request {
  query: string;
  cutoff?: string;
  note?: string;
  dryRun?: boolean;
}

interface Page {
  count: bigint;
  unknownCount: bigint;
  cutoff: string;
  nextPageToken: string;
  passedOver: PassedOver[];
  archivedMonths?: string[];
}

export async function triage(
  kind: Kind,
  request: Request,
  progress?: (count: bigint) => void,
  signal?: AbortSignal,
) {
  const call = kind === "discard" ? api.letters.discardLetters : api.letters.reopenLetters;
  const sum = {
    count: 0n,
    unknownCount: 0n,
    cutoff: request.cutoff,
    /** How many, by the reason in words. */
    passedOver: new Map<string, bigint>(),
    archivedMonths: [] as string[],
  };
  for await (const page of eachPage<Page>((pageToken) =>
    call({ ...request, cutoff: sum.cutoff, pageToken }, { signal }),
  )) {
    sum.count += page.count;
    sum.unknownCount += page.unknownCount;
    sum.cutoff = page.cutoff;
    sum.archivedMonths = page.archivedMonths ?? [];
    for (const { text, count } of page.passedOver)
      sum.passedOver.set(text, (sum.passedOver.get(text) ?? 0n) + count);
    progress?.(sum.count);
  }
  return sum;
}

async function openIds(query: string, cutoff: string, signal: AbortSignal) {
  const ids = [];
  const search = { query: `${query} state:open`, pageSize: 1000 };
  for await (const page of eachPage((pageToken) =>
    api.letters.searchLetters({ ...search, pageToken }, { signal }),
  ))
    ids.push(...page.letters.map((letter) => letter.id).filter((id) => id < cutoff));
  return ids;
}

/**
 * The queries that reopen what this discard takes and nothing else; none when there is no telling.
 * Letters that were discarded before must stay so: they may be the duplicates of a payment.
 */
async function undoQueries(query: string, count: bigint, cutoff: string, signal: AbortSignal) {
  const discarded = `${withoutStates(query)} state:discarded`.trim();
  const earlier = await triage(
    "reopen",
    { query: discarded, cutoff, dryRun: true },
    undefined,
    signal,
  );
  if (earlier.count === 0n) return [discarded];
  const ids = count <= UNDO_IDS_MAX ? await openIds(query, cutoff, signal) : [];
  const queries = [];
  while (ids.length > 0) queries.push(idQuery(ids.splice(0, IDS_PER_QUERY)));
  return queries;
}

export async function preview(kind: Kind, query: string, signal: AbortSignal) {
  const found = await triage(kind, { query, dryRun: true }, undefined, signal);
  const { count, cutoff = "" } = found;
  const undo =
    kind === "discard" && count > 0 ? await undoQueries(query, count, cutoff, signal) : [];
  return { ...found, cutoff, undo };
}

export async function undoDiscard(queries: string[], cutoff: string, discarded: bigint) {
  async function reopen(dryRun: boolean) {
    let count = 0n;
    for (const query of queries)
      count += (await triage("reopen", { query, cutoff, dryRun, note: "undo" })).count;
    return count;
  }
  if ((await reopen(true)) > discarded)
    throw new Error("more of these letters have been discarded since. Reopen them from a search.");
  return reopen(false);
}
