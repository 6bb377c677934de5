// Erases page by page, and keeps for the receipt what only those pages said.
import { api } from "../api/client";
import { eachPage } from "../api/pages";
import type { Step } from "../api/task";
import type { EraseLettersResponse, ErasureLeft } from "../gen/dlo/v1/archive_service_pb";

export interface Erasure {
  query: string;
  stored: bigint;
  archived: bigint;
  replaying: bigint;
  unknown: bigint;
  left: ErasureLeft[];
  last: EraseLettersResponse;
}

/** By the id of their run. The server keeps no query of an erasure, so only this tab has it. */
export const erasures = new Map<string, Erasure>();

interface Request {
  query: string;
  dryRun?: boolean;
  cutoff?: string;
  note?: string;
}

export async function erase(request: Request, { report, signal }: Partial<Step<Erasure>>) {
  let sum: Erasure | undefined;
  for await (const page of eachPage((pageToken) => {
    const cutoff = sum?.last.cutoff ?? request.cutoff;
    return api.archive.eraseLetters({ ...request, cutoff, mayWait: true, pageToken }, { signal });
  })) {
    sum = {
      query: request.query,
      stored: page.storedCount + (sum?.stored ?? 0n),
      archived: page.archivedCount + (sum?.archived ?? 0n),
      replaying: page.replayingCount + (sum?.replaying ?? 0n),
      unknown: page.unknownCount + (sum?.unknown ?? 0n),
      left: [...(sum?.left ?? []), ...page.left],
      last: page,
    };
    report?.(sum);
  }
  if (sum!.last.run) erasures.set(sum!.last.run.id, sum!);
  return sum!;
}
