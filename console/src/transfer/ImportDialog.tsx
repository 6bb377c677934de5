// Checks a file of letters, asks, and stores them.
import { useState } from "react";
import { useTask } from "../api/task";
import { ImportOutcome } from "../gen/dlo/v1/archive_service_pb";
import { href } from "../route";
import { counted, number } from "../text/format";
import { Dialog, Field, Labelled, NoteField, submit } from "../widgets/forms";
import { Facts, Table } from "../widgets/layout";
import { Caveat, TaskButton, Scroller, TaskFooter } from "../widgets/tasks";
import { useToast } from "../widgets/Toast";
import { importFile, type Imported } from "./importFile";

const OUTCOMES: [string, ImportOutcome][] = [
  ["Stored", ImportOutcome.STORED],
  ["Updated", ImportOutcome.UPDATED],
  ["Already known", ImportOutcome.KNOWN],
  ["Erased earlier", ImportOutcome.ERASED],
  ["Refused", ImportOutcome.REFUSED],
];

export const ImportButton = () => (
  <TaskButton
    label="Import…"
    needs="ImportLetters"
    dialog={(onClose) => <ImportDialog onClose={onClose} />}
  />
);

function ImportDialog({ onClose }: { onClose: () => void }) {
  const toast = useToast();
  const [file, setFile] = useState<File>();
  const [name, setName] = useState("");
  const [note, setNote] = useState("");
  const check = useTask<Imported>((step) => importFile(file!, {}, step));
  const store = useTask<Imported>(
    (step) => importFile(file!, { fileId: name || check.result!.fileId, note }, step),
    {
      changes: true,
      onDone: ({ outcomes }) =>
        toast({ text: `Imported ${counted(outcomes.get(ImportOutcome.STORED) ?? 0, "letter")}.` }),
    },
  );
  const letters = check.result?.letters;
  if (store.result)
    return (
      <Dialog title="Import" onClose={onClose}>
        <Outcome of={store.result} />
      </Dialog>
    );
  return (
    <Dialog title="Import" onClose={onClose}>
      <form className="stack" onSubmit={submit(check.result ? store.start : check.start)}>
        <Labelled
          label="File"
          hint="JSON Lines, as an export has them. Importing it again stores nothing twice."
        >
          {(names) => (
            <input
              {...names}
              type="file"
              required
              disabled={check.isRunning || store.isRunning}
              onChange={({ target }) => {
                setFile(target.files?.[0]);
                check.reset();
                store.reset();
              }}
            />
          )}
        </Labelled>
        {check.result && <Refusals of={check.result} />}
        {letters === undefined ? (
          <TaskFooter
            task={check}
            progress={`Checking: ${number(check.soFar?.letters ?? 0)} so far`}
            ifFailed="Nothing was imported."
          >
            Check the file
          </TaskFooter>
        ) : (
          <>
            <Field
              label="Version of"
              hint="Optional. Files that are imported under one name count as versions of one file."
              value={name}
              onChange={setName}
            />
            <NoteField value={note} onChange={setNote} />
            <TaskFooter
              task={store}
              progress={`Importing: ${number(store.soFar?.letters ?? 0)} of ${number(letters)}`}
              ifFailed="Import the same file again for the rest."
              disabled={letters === 0n}
            >
              Import {counted(letters, "letter")}
            </TaskFooter>
          </>
        )}
      </form>
    </Dialog>
  );
}

function Refusals({ of }: { of: Imported }) {
  const count = of.outcomes.get(ImportOutcome.REFUSED);
  if (!count) return null;
  return (
    <>
      <Caveat when>
        Left out: {counted(count, "line")}.
        {count > of.refusals.length && ` These are the first ${number(of.refusals.length)}.`}
      </Caveat>
      <Scroller label="Refused lines">
        <Table label="Refusals" columns={["Line:figure", "Why:main"]}>
          {of.refusals.map(({ line, error }) => (
            <tr key={line}>
              <td className="figure">{number(line)}</td>
              <td className="main">{error}</td>
            </tr>
          ))}
        </Table>
      </Scroller>
    </>
  );
}

function Outcome({ of }: { of: Imported }) {
  return (
    <div className="stack" role="status">
      <Facts
        className="counts"
        of={OUTCOMES.map(([name, outcome]) => [name, number(of.outcomes.get(outcome) ?? 0)])}
      />
      <Caveat when={of.doubtful}>
        Stored as doubtful:{" "}
        <a href={href.letters("is:doubtful")}>{counted(of.doubtful, "letter")}</a>.
      </Caveat>
      <Refusals of={of} />
      {of.refusals.length > 0 && (
        <p>
          To import the corrected file without storing its other lines twice, give it as a version
          of <code>{of.fileId}</code>.
        </p>
      )}
    </div>
  );
}
