// Changing letters a page at a time, and adding the pages up.
import { api } from "../api/client";
import { eachPage } from "../api/pages";
import type { PassedOver } from "../gen/dlo/v1/dead_letter_service_pb";
import { counted } from "../text/format";

interface Page {
  count: bigint;
  nextPageToken: string;
  passedOver: PassedOver[];
  unknownCount?: bigint;
  cutoff?: string;
  archivedMonths?: string[];
}

export interface Sum {
  count: bigint;
  unknownCount: bigint;
  /** Leaves out the letters that arrive after the count. */
  cutoff: string;
  /** How many, by the reason in words. */
  passedOver: Map<string, bigint>;
  archivedMonths: string[];
}

export async function addUp<P extends Page>(
  call: (paging: { cutoff: string; pageToken: string }) => Promise<P>,
  cutoff = "",
  onPage?: (page: P, sum: Sum) => void,
) {
  const sum: Sum = {
    count: 0n,
    unknownCount: 0n,
    cutoff,
    passedOver: new Map(),
    archivedMonths: [],
  };
  for await (const page of eachPage((pageToken) => call({ cutoff: sum.cutoff, pageToken }))) {
    sum.count += page.count;
    sum.unknownCount += page.unknownCount ?? 0n;
    sum.cutoff = page.cutoff ?? "";
    sum.archivedMonths = page.archivedMonths ?? [];
    for (const { text, count } of page.passedOver)
      sum.passedOver.set(text, (sum.passedOver.get(text) ?? 0n) + count);
    onPage?.(page, sum);
  }
  return sum;
}

export const undoDiscard = (
  request: { discardId: string; note?: string; dryRun?: boolean },
  signal?: AbortSignal,
  onPage?: (page: unknown, sum: Sum) => void,
) =>
  addUp(
    ({ pageToken }) => api.letters.undoDiscard({ ...request, pageToken }, { signal }),
    "",
    onPage,
  );

/** Such as "Reopened 3 letters. Passed over 1: already open." */
export const outcome = (done: string, { count, passedOver }: Sum) =>
  [
    `${done} ${counted(count, "letter")}.`,
    ...[...passedOver].map(([why, passed]) => `Passed over ${counted(passed, "letter")}: ${why}.`),
  ].join(" ");
