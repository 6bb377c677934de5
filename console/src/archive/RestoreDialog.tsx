// Counts archived letters, asks, and copies them back into the store.
import { useQuery } from "@tanstack/react-query";
import { useId, useState } from "react";
import { api } from "../api/client";
import { eachPage } from "../api/pages";
import { useTask, type Step } from "../api/task";
import { go, href } from "../route";
import { counted, number } from "../text/format";
import { Dialog, NoteField, submit } from "../widgets/forms";
import { Status, Unknown } from "../widgets/states";
import { TaskButton, TaskFooter } from "../widgets/tasks";
import { useToast } from "../widgets/Toast";

interface Restored {
  restored: bigint;
  present: bigint;
  unknown: bigint;
}

async function restore(
  request: { query: string; dryRun?: boolean; note?: string },
  { report, signal }: Partial<Step<Restored>>,
) {
  const sum = { restored: 0n, present: 0n, unknown: 0n };
  for await (const page of eachPage((pageToken) =>
    api.archive.restoreLetters({ ...request, pageToken }, { signal }),
  )) {
    sum.restored += page.restoredCount;
    sum.present += page.presentCount;
    sum.unknown += page.unknownCount;
    report?.(sum);
  }
  return sum;
}

interface Props {
  query: string;
  /** The page shows one letter, which it will show restored. */
  isOne?: boolean;
}

export const RestoreButton = (props: Props) => (
  <TaskButton
    label={props.isOne ? "Restore…" : "Restore all…"}
    needs="RestoreLetters"
    dialog={(onClose) => <RestoreDialog {...props} onClose={onClose} />}
  />
);

function RestoreDialog({ query, isOne, onClose }: Props & { onClose: () => void }) {
  const toast = useToast();
  const [note, setNote] = useState("");
  const preview = useQuery({
    queryKey: ["restore", useId(), query],
    queryFn: ({ signal }) => restore({ query, dryRun: true }, { signal }),
    meta: { frozen: true },
    gcTime: 0,
  });
  const task = useTask<Restored>((step) => restore({ query, note }, step), {
    changes: true,
    onDone({ restored, present }) {
      const had = present > 0 ? `; the store already had ${number(present)}` : "";
      toast({ text: `Restored ${counted(restored, "letter")}${had}.` });
      onClose();
      if (!isOne) go(href.letters(query));
    },
  });
  const count = preview.data?.restored ?? 0n;
  return (
    <Dialog title="Restore" onClose={onClose}>
      <code>{query}</code>
      <Status of={preview} what="the count" />
      {preview.data && count === 0n && <p>No archived letter matches.</p>}
      <Unknown count={preview.data?.unknown} />
      {count > 0 && (
        <form className="stack" onSubmit={submit(task.start)}>
          <p>
            They come back in the state that they had, with their timelines. A letter that the store
            has already is left as it is.
          </p>
          <NoteField value={note} onChange={setNote} />
          <TaskFooter
            task={task}
            progress={`Restoring: ${number(task.soFar?.restored ?? 0)} of ${number(count)}`}
            ifFailed="Restore again for the rest."
          >
            Restore {counted(count, "letter")}
          </TaskFooter>
        </form>
      )}
    </Dialog>
  );
}
