// Shows which letters would get another cause today, asks, and moves them.
import { useMutation, useQuery } from "@tanstack/react-query";
import { useId, useState } from "react";
import { refresh } from "../api/cache";
import { useMay } from "../api/caller";
import { api } from "../api/client";
import { eachPage } from "../api/pages";
import type { CauseMove } from "../gen/dlo/v1/dead_letter_service_pb";
import { counted, number } from "../text/format";
import { Dialog, Field, submit } from "../widgets/forms";
import { Table } from "../widgets/layout";
import { Problem, Status, Unknown } from "../widgets/states";
import { useToast } from "../widgets/Toast";

const SHOWN_MAX = 20;

interface Request {
  query: string;
  cutoff?: string;
  note?: string;
  dryRun?: boolean;
}

async function regroup(request: Request, signal?: AbortSignal) {
  const sum = { count: 0n, unknown: 0n, noRoom: 0n, cutoff: request.cutoff };
  const byCause = new Map<string, CauseMove>();
  for await (const page of eachPage((pageToken) =>
    api.letters.regroupLetters({ ...request, cutoff: sum.cutoff, pageToken }, { signal }),
  )) {
    sum.count += page.count;
    sum.unknown += page.unknownCount;
    sum.noRoom += page.noRoomCount;
    sum.cutoff = page.cutoff;
    for (const move of page.moves) {
      const count = move.count + (byCause.get(move.toCauseId)?.count ?? 0n);
      byCause.set(move.toCauseId, { ...move, count });
    }
  }
  return { ...sum, moves: [...byCause.values()].sort((a, b) => Number(b.count - a.count)) };
}

export function RegroupButton({ query }: { query: string }) {
  const [open, setOpen] = useState(false);
  if (!useMay()("RegroupLetters")) return null;
  return (
    <>
      <button onClick={() => setOpen(true)}>Regroup…</button>
      {open && <RegroupDialog query={query} onClose={() => setOpen(false)} />}
    </>
  );
}

function RegroupDialog({ query, onClose }: { query: string; onClose: () => void }) {
  const toast = useToast();
  const [note, setNote] = useState("");
  const preview = useQuery({
    queryKey: ["regroup", useId(), query],
    queryFn: ({ signal }) => regroup({ query, dryRun: true }, signal),
    meta: { frozen: true },
    gcTime: 0,
  });
  const { count = 0n, noRoom = 0n, moves = [], cutoff } = preview.data ?? {};
  const moving = useMutation({
    mutationFn: () => regroup({ query, cutoff, note }),
    onSuccess(done) {
      toast({ text: `Moved ${counted(done.count, "letter")}.` });
      onClose();
    },
    onSettled: refresh,
  });
  return (
    <Dialog title="Regroup" onClose={onClose}>
      <Status of={preview} what="the moves" />
      {preview.data && (
        <p>
          {counted(count, "letter")} would go to {counted(BigInt(moves.length), "other cause")} if
          they arrived now.
        </p>
      )}
      <Unknown count={preview.data?.unknown} />
      {noRoom > 0 && (
        <p className="notice warn">
          Passes over {counted(noRoom, "letter")} whose origin has too many causes.
        </p>
      )}
      {count > 0 && (
        <form className="stack" onSubmit={submit(moving.mutate)}>
          <Table label="The largest moves" columns={["To", "Letters:figure"]}>
            {moves.slice(0, SHOWN_MAX).map((move) => (
              <tr key={move.toCauseId}>
                <td>
                  <b>{move.toTitle}</b> {move.toMuted && "(muted)"} {move.toPattern}
                </td>
                <td className="figure">{number(move.count)}</td>
              </tr>
            ))}
          </Table>
          <p>Notes and mutes go along to new causes, and no alert fires.</p>
          <Field
            label="Note"
            placeholder="Why, for the audit log"
            value={note}
            onChange={setNote}
          />
          <Problem error={moving.error} />
          <footer>
            <button className="primary" disabled={moving.isPending}>
              Move {counted(count, "letter")}
            </button>
          </footer>
        </form>
      )}
    </Dialog>
  );
}
