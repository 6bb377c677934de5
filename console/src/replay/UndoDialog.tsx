// Takes back one discard of the audit log, whoever made it.
import { useMay } from "../api/caller";
import type { AuditEntry } from "../gen/dlo/v1/dead_letter_service_pb";
import { counted } from "../text/format";
import { Dialog, DialogButton } from "../widgets/forms";
import { Time } from "../widgets/layout";
import { Status } from "../widgets/states";
import { useToast } from "../widgets/Toast";
import { ChangeForm, Counted, useCount } from "./ChangeForm";
import { outcome, undoDiscard } from "./triage";

export function UndoButton({ discard }: { discard: AuditEntry }) {
  if (!useMay()("UndoDiscard") || !discard.undoable) return null;
  return (
    <DialogButton label="Undo…">
      {(close) => <UndoDialog discard={discard} onClose={close} />}
    </DialogButton>
  );
}

function UndoDialog({ discard, onClose }: { discard: AuditEntry; onClose: () => void }) {
  const toast = useToast();
  const discardId = discard.id;
  const counting = useCount([], (signal) => undoDiscard({ discardId, dryRun: true }, signal));
  return (
    <Dialog title="Undo this discard" onClose={onClose}>
      <p>
        {discard.actor} discarded {counted(discard.count, "letter")} at{" "}
        <Time of={discard.time} exact /> {discard.note && <q>{discard.note}</q>}
      </p>
      <code className="quiet clip">{discard.query}</code>
      <Status of={counting} what="the count" />
      {counting.data && <Counted sum={counting.data} noun="discarded letter" />}
      <ChangeForm
        verb="Reopen"
        count={counting.data?.count ?? 0n}
        effect="Replays will send them again."
        change={async (note, onPage) => {
          const done = await undoDiscard({ discardId, note }, undefined, onPage);
          toast({ text: outcome("Reopened", done) });
          onClose();
        }}
      />
    </Dialog>
  );
}
