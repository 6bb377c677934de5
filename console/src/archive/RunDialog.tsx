// Shows what is due for the archive, asks, and starts a run.
import { timestampFromDate } from "@bufbuild/protobuf/wkt";
import { useQuery } from "@tanstack/react-query";
import { useId, useState } from "react";
import { api } from "../api/client";
import { useTask } from "../api/task";
import { go, href } from "../route";
import { counted } from "../text/format";
import { Dialog, Field, NoteField, submit } from "../widgets/forms";
import { Status } from "../widgets/states";
import { Caveat, TaskButton, TaskFooter } from "../widgets/tasks";

export const RunButton = () => (
  <TaskButton
    label="Run…"
    needs="RunArchive"
    dialog={(onClose) => <RunDialog onClose={onClose} />}
  />
);

function RunDialog({ onClose }: { onClose: () => void }) {
  const [date, setDate] = useState("");
  const [note, setNote] = useState("");
  const before = date ? timestampFromDate(new Date(date)) : undefined;
  const preview = useQuery({
    queryKey: ["due", useId(), date],
    queryFn: ({ signal }) => api.archive.runArchive({ before, dryRun: true }, { signal }),
    meta: { frozen: true },
    gcTime: 0,
  });
  const task = useTask(() => api.archive.runArchive({ before, note }), {
    changes: true,
    onDone: ({ run }) => go(href.run(run!.id)),
  });
  const { due = [], expired = [] } = preview.data ?? {};
  return (
    <Dialog title="Run the archive" onClose={onClose}>
      <form className="stack" onSubmit={submit(task.start)}>
        <Field
          label="Received before"
          type="date"
          max="9999-12-31"
          hint="Optional, in UTC. Takes the handled letters before that day, whatever archive.after says. Nothing of the current month moves."
          value={date}
          onChange={setDate}
        />
        <Status of={preview} what="what is due" />
        {preview.data && due.length === 0 && <p>No letter is due.</p>}
        {due.map(({ month, letterCount }) => (
          <p key={month}>
            Archives <b>{counted(letterCount, "letter")}</b> of {month}.
          </p>
        ))}
        {expired.map(({ month, letterCount }) => (
          <Caveat key={month} when>
            Deletes {month}, with {counted(letterCount, "letter")}: it is past the retention.
          </Caveat>
        ))}
        <NoteField value={note} onChange={setNote} />
        <TaskFooter task={task} progress="Starting…" disabled={!preview.data}>
          Start the run
        </TaskFooter>
      </form>
    </Dialog>
  );
}
