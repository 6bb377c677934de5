// The note on a cause.
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { refresh } from "../api/cache";
import { api } from "../api/client";
import type { Cause } from "../gen/dlo/v1/letter_pb";
import { Dialog, Field, submit } from "../widgets/forms";
import { Problem } from "../widgets/states";

export function NoteButton({ cause }: { cause: Cause }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button onClick={() => setOpen(true)}>Note</button>
      {open && <NoteDialog cause={cause} onClose={() => setOpen(false)} />}
    </>
  );
}

function NoteDialog({ cause, onClose }: { cause: Cause; onClose: () => void }) {
  const [value, setValue] = useState(cause.note);
  const saving = useMutation({
    mutationFn: () =>
      api.letters.updateCause({ id: cause.id, causeNoteValue: { case: "causeNote", value } }),
    onSuccess() {
      refresh();
      onClose();
    },
  });
  return (
    <Dialog title="Note on this cause" onClose={onClose}>
      <form className="stack" onSubmit={submit(saving.mutate)}>
        <Field
          label="Note"
          hint="For whoever is on call next: a ticket, or what you found."
          value={value}
          onChange={setValue}
        />
        <Problem error={saving.error} />
        <footer>
          <button className="primary">Save</button>
        </footer>
      </form>
    </Dialog>
  );
}
