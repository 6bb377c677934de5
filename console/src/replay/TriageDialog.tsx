// Counts what a discard or a reopening would change, asks, and does it.
import { useMutation, useQuery } from "@tanstack/react-query";
import { useId, useState } from "react";
import { refresh } from "../api/cache";
import { useMay } from "../api/caller";
import { counted } from "../text/format";
import { Dialog, Field, submit } from "../widgets/forms";
import { Problem, Status, Unknown } from "../widgets/states";
import { useToast } from "../widgets/Toast";
import { preview, triage, undoDiscard, type Kind } from "./triage";

const WORDS = {
  discard: {
    verb: "Discard",
    done: "Discarded",
    from: "open",
    effect: "They stay in the store, and replays leave them out.",
  },
  reopen: {
    verb: "Reopen",
    done: "Reopened",
    from: "discarded",
    effect: "Replays will send them again.",
  },
};

interface Subject {
  kind: Kind;
  query: string;
  onDone?: () => void;
}

export function TriageButton({ what = "", ...subject }: Subject & { what?: string }) {
  const [open, setOpen] = useState(false);
  const { verb } = WORDS[subject.kind];
  if (!useMay()(`${verb}Letters`)) return null;
  return (
    <>
      <button onClick={() => setOpen(true)}>{`${verb} ${what}`.trim()}…</button>
      {open && <TriageDialog {...subject} onClose={() => setOpen(false)} />}
    </>
  );
}

function TriageDialog({ kind, query, onDone, onClose }: Subject & { onClose: () => void }) {
  const words = WORDS[kind];
  const toast = useToast();
  const [note, setNote] = useState("");
  const [progress, setProgress] = useState(0n);
  const counting = useQuery({
    queryKey: ["triage", useId(), kind, query],
    queryFn: ({ signal }) => preview(kind, query, signal),
    meta: { frozen: true },
    gcTime: 0,
  });
  const { count = 0n, cutoff = "", undo = [] } = counting.data ?? {};
  const changing = useMutation({
    mutationFn: () => triage(kind, { query, cutoff, note }, setProgress),
    onSuccess(done) {
      const takeBack = async () =>
        `Reopened ${counted(await undoDiscard(undo, cutoff, count), "letter")}.`;
      toast({
        text: `${words.done} ${counted(done.count, "letter")}.`,
        undo: undo.length > 0 ? takeBack : undefined,
      });
      onClose();
      onDone?.();
    },
    onSettled: refresh,
  });
  return (
    <Dialog title={words.verb} onClose={onClose}>
      <code className="quiet clip">{query}</code>
      <Status of={counting} what="the count" />
      {counting.data && <p className="total">{counted(count, `${words.from} letter`)}</p>}
      {[...(counting.data?.passedOver ?? [])].map(([why, passed]) => (
        <p key={why} className="quiet">
          Passes over {counted(passed, "matching letter")}: {why}.
        </p>
      ))}
      <Unknown count={counting.data?.unknownCount} />
      {!!counting.data?.archivedMonths.length && (
        <p className="notice warn">
          Archived months were not searched: {counting.data.archivedMonths.join(", ")}.
        </p>
      )}
      {count > 0 && (
        <form className="stack" onSubmit={submit(changing.mutate)}>
          <p>{words.effect}</p>
          {kind === "discard" && undo.length === 0 && (
            <p className="notice warn">
              There will be no undo: these are too many to tell from the letters that match and were
              discarded earlier. You can still reopen letters from a search.
            </p>
          )}
          <Field
            label="Note"
            placeholder="Why, for the audit log"
            value={note}
            onChange={setNote}
          />
          <Problem error={changing.error} />
          <footer>
            {changing.isPending && (
              <progress aria-label="Progress" max={Number(count)} value={Number(progress)} />
            )}
            <button className="primary" disabled={changing.isPending}>
              {words.verb} {counted(count, "letter")}
            </button>
          </footer>
        </form>
      )}
    </Dialog>
  );
}
