// The note on a cause. Saving replaces only the note that its writer has seen.
import { Code } from "@connectrpc/connect";
import { useState } from "react";
import { codeOf, refresh } from "../api/cache";
import { api } from "../api/client";
import type { Cause } from "../gen/dlo/v1/letter_pb";
import { useAction } from "../widgets/actions";
import { Dialog, DialogButton, Field, submit } from "../widgets/forms";
import { Problem } from "../widgets/states";

export function NoteButton({ cause }: { cause: Cause }) {
  return (
    <DialogButton label="Note">
      {(close) => <NoteDialog cause={cause} onClose={close} />}
    </DialogButton>
  );
}

function NoteDialog({ cause, onClose }: { cause: Cause; onClose: () => void }) {
  const [value, setValue] = useState(cause.note);
  const [seen, setSeen] = useState(cause.note);
  const saving = useAction({
    mutationFn: (notes: { previous: string; next: string }) =>
      api.letters.updateCause({
        id: cause.id,
        causeNoteValue: { case: "causeNote", value: notes.next },
        previousNoteValue: { case: "previousNote", value: notes.previous },
      }),
    onSuccess: onClose,
    onSettled: refresh,
  });
  const theirs = cause.note;
  const isOvertaken = theirs !== seen && theirs !== value;
  const isExplained = isOvertaken && codeOf(saving.error) === Code.FailedPrecondition;
  function keepBoth() {
    setValue([theirs, value].filter(Boolean).join(" · "));
    setSeen(theirs);
    saving.reset();
  }
  return (
    <Dialog title="Note on this cause" onClose={onClose}>
      <form className="stack" onSubmit={submit(() => saving.run({ previous: seen, next: value }))}>
        <Field
          label="Note"
          hint="For whoever is on call next: a ticket, or what you found."
          autoFocus
          value={value}
          onChange={setValue}
        />
        {!isExplained && <Problem error={saving.error} />}
        <footer>
          <button className="primary">Save</button>
        </footer>
        {isOvertaken && (
          <div className="notice warn" role="alert">
            <span>
              Yours is not saved. Somebody has {theirs ? "changed the note" : "removed the note"}{" "}
              meanwhile{theirs && ": "}
              {theirs && <q>{theirs}</q>}
            </span>
            <div className="actions">
              <button type="button" onClick={keepBoth}>
                Keep both
              </button>
              <button type="button" onClick={() => saving.run({ previous: theirs, next: value })}>
                Replace theirs
              </button>
            </div>
          </div>
        )}
      </form>
    </Dialog>
  );
}
