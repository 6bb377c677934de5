// Asks before a command to a job, with a note for the audit log.
import { useState, type ReactNode } from "react";
import { refresh } from "../api/cache";
import { useAction } from "../widgets/actions";
import { Dialog, NoteField, submit } from "../widgets/forms";
import { Problem } from "../widgets/states";

export function CommandDialog({
  title,
  label,
  command,
  onClose,
  children,
}: {
  title: string;
  label: string;
  command: (note: string) => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
}) {
  const [note, setNote] = useState("");
  const commanding = useAction({
    mutationFn: () => command(note),
    onSuccess: onClose,
    onSettled: refresh,
  });
  return (
    <Dialog title={title} onClose={onClose}>
      <form className="stack" onSubmit={submit(commanding.run)}>
        {children}
        <NoteField value={note} onChange={setNote} />
        <Problem error={commanding.error} />
        <footer>
          <button className="primary" disabled={commanding.isPending}>
            {label}
          </button>
        </footer>
      </form>
    </Dialog>
  );
}
