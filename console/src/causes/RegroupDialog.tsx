// Shows which letters would get another cause today, asks, and moves them.
import { useQuery } from "@tanstack/react-query";
import { useId, useState } from "react";
import { api } from "../api/client";
import { eachPage } from "../api/pages";
import { useTask, type Step } from "../api/task";
import type { CauseMove } from "../gen/dlo/v1/dead_letter_service_pb";
import { counted, number } from "../text/format";
import { Dialog, NoteField, submit } from "../widgets/forms";
import { Table } from "../widgets/layout";
import { ArchivedMonths, Status, Unknown } from "../widgets/states";
import { Caveat, Scroller, TaskButton, TaskFooter } from "../widgets/tasks";
import { useToast } from "../widgets/Toast";

const SHOWN_MAX = 200;

const nothingYet = (cutoff?: string) => ({
  count: 0n,
  unchanged: 0n,
  unknown: 0n,
  noRoom: 0n,
  damaged: 0n,
  archivedMonths: [] as string[],
  /** By the cause that they go to. */
  moves: new Map<string, CauseMove>(),
  cutoff,
});
type Regrouped = ReturnType<typeof nothingYet>;

async function regroup(
  request: { query: string; cutoff?: string; note?: string; dryRun?: boolean },
  { report, signal }: Partial<Step<Regrouped>>,
) {
  const sum = nothingYet(request.cutoff);
  for await (const page of eachPage((pageToken) =>
    api.letters.regroupLetters({ ...request, cutoff: sum.cutoff, pageToken }, { signal }),
  )) {
    sum.count += page.count;
    sum.unchanged += page.unchangedCount;
    sum.unknown += page.unknownCount;
    sum.noRoom += page.noRoomCount;
    sum.damaged += page.damagedCount;
    sum.archivedMonths = page.archivedMonths;
    sum.cutoff = page.cutoff;
    for (const move of page.moves) {
      const count = move.count + (sum.moves.get(move.toCauseId)?.count ?? 0n);
      sum.moves.set(move.toCauseId, { ...move, count });
    }
    report?.(sum);
  }
  return sum;
}

export const RegroupButton = ({ query }: { query: string }) => (
  <TaskButton
    label="Regroup…"
    needs="RegroupLetters"
    dialog={(onClose) => <RegroupDialog query={query} onClose={onClose} />}
  />
);

function RegroupDialog({ query, onClose }: { query: string; onClose: () => void }) {
  const toast = useToast();
  const [note, setNote] = useState("");
  const preview = useQuery({
    queryKey: ["regroup", useId(), query],
    queryFn: ({ signal }) => regroup({ query, dryRun: true }, { signal }),
    meta: { frozen: true },
    gcTime: 0,
  });
  const { count = 0n, cutoff } = preview.data ?? {};
  const task = useTask<Regrouped>((step) => regroup({ query, cutoff, note }, step), {
    changes: true,
    onDone(done) {
      toast({ text: `Moved ${counted(done.count, "letter")}.` });
      onClose();
    },
  });
  return (
    <Dialog title="Regroup" onClose={onClose}>
      <code>{query}</code>
      <Status of={preview} what="the moves" />
      {preview.data && <Preview of={preview.data} query={query} />}
      {count > 0 && (
        <form className="stack" onSubmit={submit(task.start)}>
          <p>Notes and mutes go along to new causes, and no alert fires.</p>
          <NoteField value={note} onChange={setNote} />
          <TaskFooter
            task={task}
            progress={`Moving: ${number(task.soFar?.count ?? 0)} of ${number(count)}`}
            ifFailed="Move again for the rest."
          >
            Move {counted(count, "letter")}
          </TaskFooter>
        </form>
      )}
    </Dialog>
  );
}

function Preview({ of, query }: { of: Regrouped; query: string }) {
  const moves = [...of.moves.values()].sort((a, b) => Number(b.count - a.count));
  return (
    <>
      <p>
        {counted(of.count, "letter")} would go to {counted(moves.length, "other cause")} if they
        arrived now. Already in the right cause: {number(of.unchanged)}.
      </p>
      <Unknown count={of.unknown} />
      <Caveat when={of.noRoom}>
        Passes over {counted(of.noRoom, "letter")} whose origin has too many causes. Raise
        limits.causes_per_origin, and regroup again.
      </Caveat>
      <Caveat when={of.damaged}>
        Passes over {counted(of.damaged, "letter")} whose stored copy is damaged.
      </Caveat>
      <ArchivedMonths pages={[of]} query={query} />
      {moves.length > 0 && (
        <Scroller label="Moves">
          <Table label="The largest moves" columns={["To:main", "Letters:figure"]}>
            {moves.slice(0, SHOWN_MAX).map((move) => (
              <tr key={move.toCauseId}>
                <td className="main">
                  <b>{move.toTitle}</b> {move.toMuted && "(muted)"} {move.toPattern}
                </td>
                <td className="figure">{number(move.count)}</td>
              </tr>
            ))}
          </Table>
        </Scroller>
      )}
      {moves.length > SHOWN_MAX && <p>And {counted(moves.length - SHOWN_MAX, "smaller move")}.</p>}
    </>
  );
}
