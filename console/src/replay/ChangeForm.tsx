// What discard, undo, reopen and confirm share: the count, what it leaves out, and the question.
import { useQuery } from "@tanstack/react-query";
import { useId, useState } from "react";
import { useTask } from "../api/task";
import { counted } from "../text/format";
import { NoteField, submit } from "../widgets/forms";
import { Problem, Unknown } from "../widgets/states";
import type { Sum } from "./triage";

/** A count that stays the one that the operator has read. */
export const useCount = <Count,>(key: unknown[], count: (signal: AbortSignal) => Promise<Count>) =>
  useQuery({
    queryKey: ["count to change", useId(), ...key],
    queryFn: ({ signal }) => count(signal),
    meta: { frozen: true },
    gcTime: 0,
  });

export function Counted({ sum, noun }: { sum: Sum; noun: string }) {
  return (
    <>
      <p className="total">{counted(sum.count, noun)}</p>
      {[...sum.passedOver].map(([why, passed]) => (
        <p key={why} className="quiet">
          Passes over {counted(passed, "matching letter")}: {why}.
        </p>
      ))}
      <Unknown count={sum.unknownCount} />
      {sum.archivedMonths.length > 0 && (
        <p className="notice warn">
          Archived months were not searched: {sum.archivedMonths.join(", ")}.
        </p>
      )}
    </>
  );
}

export function ChangeForm({
  verb,
  count,
  effect,
  change,
}: {
  verb: string;
  count: bigint;
  effect: string;
  change: (note: string, onPage: (page: unknown, sum: Sum) => void) => Promise<void>;
}) {
  const [note, setNote] = useState("");
  const changing = useTask<Sum | void>(({ report }) => change(note, (_, sum) => report(sum)), {
    changes: true,
  });
  const progress = changing.soFar?.count ?? 0n;
  return (
    <form className="stack" hidden={count === 0n} onSubmit={submit(changing.start)}>
      <p>{effect}</p>
      <NoteField value={note} onChange={setNote} />
      <Problem error={changing.error} />
      <footer>
        {changing.isRunning && (
          <progress aria-label="Progress" max={Number(count)} value={Number(progress)} />
        )}
        <button className="primary" disabled={changing.isRunning}>
          {verb} {counted(count, "letter")}
        </button>
      </footer>
    </form>
  );
}
