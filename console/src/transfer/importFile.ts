// Sends a file to the server in whole lines. Only the server parses them.
import { Code, ConnectError } from "@connectrpc/connect";
import { codeOf } from "../api/cache";
import { api } from "../api/client";
import type { Step } from "../api/task";
import { ImportOutcome, type ImportResult } from "../gen/dlo/v1/archive_service_pb";

const LINE_FEED = 10;
const BATCH = { lines: 1000, bytes: 1 << 20 };
/** No server takes a larger request. */
const LINE_BYTES_MAX = 128 << 20;
const REFUSALS_KEPT = 1000;

const tooLong = (line: number) =>
  new ConnectError(
    `Line ${line} is larger than the server takes in one request. Use dlo import, which sends such a letter in pieces.`,
  );

/** Up to `most` lines from `start` on, and at least one. */
async function readLines(file: Blob, start: number, most: number) {
  for (let size = BATCH.bytes; size <= LINE_BYTES_MAX; size *= 2) {
    const bytes = new Uint8Array(await file.slice(start, start + size).arrayBuffer());
    const isEnd = start + bytes.length >= file.size;
    let [end, count] = [0, 0];
    while (count < most && end < bytes.length) {
      const next = bytes.indexOf(LINE_FEED, end) + 1 || (isEnd ? bytes.length : 0);
      if (next === 0) break;
      [end, count] = [next, count + 1];
    }
    if (count > 0 || isEnd) return { content: bytes.subarray(0, end), count };
  }
  return undefined;
}

export interface Imported {
  letters: bigint;
  doubtful: bigint;
  outcomes: Map<ImportOutcome, number>;
  refusals: ImportResult[];
  fileId: string;
}

/** Without a `fileId` it only checks the lines, and finds the id. */
export async function importFile(
  file: Blob,
  { fileId, note }: { fileId?: string; note?: string },
  { report, signal }: Step<Imported>,
) {
  const sum: Imported = {
    letters: 0n,
    doubtful: 0n,
    outcomes: new Map(),
    refusals: [],
    fileId: "",
  };
  let last = { importId: "", digest: new Uint8Array() as Uint8Array };
  let [start, offset, most] = [0, 0, BATCH.lines];
  while (start < file.size || start === 0) {
    const batch = await readLines(file, start, most);
    if (!batch) throw tooLong(offset + 1);
    const { content, count } = batch;
    const lines = { content, offset: BigInt(offset), dryRun: !fileId, digest: last.digest };
    const page = await api.archive
      .importLetters({ lines, fileId, note, importId: last.importId }, { signal })
      .catch((error: unknown) => {
        if (codeOf(error) !== Code.ResourceExhausted) throw error;
        if (count === 1) throw tooLong(offset + 1);
      });
    if (!page) {
      most = Math.ceil(count / 2);
      continue;
    }
    [start, offset, last] = [start + content.length, offset + count, page];
    sum.letters += page.letterCount;
    sum.doubtful += page.doubtfulCount;
    sum.fileId = fileId ?? page.fileId;
    for (const result of page.results) {
      sum.outcomes.set(result.outcome, (sum.outcomes.get(result.outcome) ?? 0) + 1);
      if (result.outcome === ImportOutcome.REFUSED && sum.refusals.length < REFUSALS_KEPT)
        sum.refusals.push(result);
    }
    report(sum);
  }
  return sum;
}
