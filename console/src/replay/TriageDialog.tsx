// Counts what a discard or a reopening would change, asks, and does it.
import { useRef } from "react";
import { useMay } from "../api/caller";
import { api } from "../api/client";
import { counted } from "../text/format";
import { Dialog, DialogButton } from "../widgets/forms";
import { Status } from "../widgets/states";
import { useToast } from "../widgets/Toast";
import { ChangeForm, Counted, useCount } from "./ChangeForm";
import { addUp, outcome, undoDiscard } from "./triage";

const KINDS = {
  discard: {
    method: "DiscardLetters",
    verb: "Discard",
    done: "Discarded",
    from: "open",
    effect: "They stay in the store, and replays leave them out.",
  },
  reopen: {
    method: "ReopenLetters",
    verb: "Reopen",
    done: "Reopened",
    from: "discarded",
    effect: "Replays will send them again.",
  },
  /** For a query that has is:succeeded. */
  unconfirm: {
    method: "ReopenLetters",
    verb: "Unconfirm",
    done: "Unconfirmed",
    from: "succeeded",
    effect: "Each goes back to the state that it was confirmed in, and can be sent again.",
  },
};

interface Subject {
  kind: keyof typeof KINDS;
  query: string;
  onDone?: () => void;
}

export function TriageButton({ what = "", ...subject }: Subject & { what?: string }) {
  const { method, verb } = KINDS[subject.kind];
  if (!useMay()(method)) return null;
  return (
    <DialogButton label={`${`${verb} ${what}`.trim()}…`}>
      {(close) => <TriageDialog {...subject} onClose={close} />}
    </DialogButton>
  );
}

async function takeBack(discards: Set<string>) {
  const texts = [];
  for (const discardId of discards)
    texts.push(outcome("Reopened", await undoDiscard({ discardId })));
  return texts.join(" ");
}

function TriageDialog({ onDone, onClose, ...subject }: Subject & { onClose: () => void }) {
  // The page behind it goes on changing, and may come to offer another action or other letters.
  const { kind, query } = useRef(subject).current;
  const words = KINDS[kind];
  const toast = useToast();
  // A discard that failed half way and was tried again is two.
  const discards = useRef(new Set<string>()).current;
  async function call(request: object, signal?: AbortSignal) {
    if (kind !== "discard") return api.letters.reopenLetters({ query, ...request }, { signal });
    const page = await api.letters.discardLetters({ query, ...request }, { signal });
    if (page.discardId) discards.add(page.discardId);
    return page;
  }
  const counting = useCount([], (signal) =>
    addUp((paging) => call({ ...paging, dryRun: true }, signal)),
  );
  const sum = counting.data;
  return (
    <Dialog title={words.verb} onClose={onClose}>
      <code className="quiet clip">{query}</code>
      <Status of={counting} what="the count" />
      {sum && <Counted sum={sum} noun={`${words.from} letter`} />}
      <ChangeForm
        {...words}
        count={sum?.count ?? 0n}
        change={async (note, onPage) => {
          const done = await addUp((paging) => call({ ...paging, note }), sum?.cutoff, onPage);
          toast({
            text: `${words.done} ${counted(done.count, "letter")}.`,
            undo: discards.size > 0 ? () => takeBack(discards) : undefined,
          });
          onClose();
          onDone?.();
        }}
      />
    </Dialog>
  );
}
