// Saves a query's letters as a file, which the server writes.
import { useState } from "react";
import { api } from "../api/client";
import { eachPage } from "../api/pages";
import { useTask, type Step } from "../api/task";
import { ExportFormat, type ExportNote } from "../gen/dlo/v1/archive_service_pb";
import { counted, number } from "../text/format";
import { Dialog, Field, submit, Tick } from "../widgets/forms";
import { Choice } from "../widgets/layout";
import { ArchivedMonths, Unknown } from "../widgets/states";
import { Caveat, TaskButton, TaskFooter } from "../widgets/tasks";
import { download } from "./download";

const FORMATS = { "JSON Lines": ExportFormat.JSONL, CSV: ExportFormat.CSV };
type Format = keyof typeof FORMATS;

const nothingYet = () => ({
  parts: [] as Blob[],
  count: 0n,
  unknown: 0n,
  schemaless: 0n,
  archivedMonths: [] as string[],
  notes: new Map<string, ExportNote>(),
});
type Exported = ReturnType<typeof nothingYet>;

interface Request {
  query: string;
  format: ExportFormat;
  columns?: string[];
  spreadsheet?: boolean;
}

async function exportLetters(request: Request, { report, signal }: Step<Exported>) {
  const sum = nothingYet();
  for await (const page of eachPage((pageToken) =>
    api.archive.exportLetters({ ...request, pageSize: 1000, pageToken }, { signal }),
  )) {
    // The browser can keep a Blob on disk.
    sum.parts.push(new Blob([page.content]));
    sum.count += page.letterCount;
    sum.unknown += page.unknownCount;
    sum.schemaless += page.schemalessCount;
    sum.archivedMonths = page.archivedMonths;
    for (const note of page.notes) {
      const key = `${note.column} ${note.text}`;
      sum.notes.set(key, { ...note, count: note.count + (sum.notes.get(key)?.count ?? 0n) });
    }
    report(sum);
  }
  download(sum.parts, request.format === ExportFormat.CSV ? "letters.csv" : "letters.jsonl");
  return { ...sum, parts: [] };
}

export const ExportButton = ({ query }: { query: string }) => (
  <TaskButton
    label="Export…"
    needs="ExportLetters"
    dialog={(onClose) => <ExportDialog query={query} onClose={onClose} />}
  />
);

function ExportDialog({ query, onClose }: { query: string; onClose: () => void }) {
  const [format, setFormat] = useState<Format>("JSON Lines");
  const [columns, setColumns] = useState("");
  const [spreadsheet, setSpreadsheet] = useState(false);
  const table = format === "CSV" && { columns: columns.trim() ? [columns] : [], spreadsheet };
  const task = useTask<Exported>((step) =>
    exportLetters({ query, format: FORMATS[format], ...table }, step),
  );
  return (
    <Dialog title="Export" onClose={onClose}>
      <code>{query || "Every letter of the store"}</code>
      <form className="stack" onSubmit={submit(task.start)}>
        <div className="actions">
          <Choice
            label="Format"
            options={Object.keys(FORMATS) as Format[]}
            value={format}
            onChange={setFormat}
          />
          <span className="quiet">
            {table ? "A table, which cannot be imported" : "Whole letters, which can be imported"}
          </span>
        </div>
        {table && (
          <>
            <Field
              label="Columns"
              placeholder="id,failed,key.order,body./amount"
              hint="Fields, and names such as id, state, queue, text or body. Empty gives the usual ones."
              value={columns}
              onChange={setColumns}
            />
            <Tick
              label="For a spreadsheet: put ' before numbers that it would change, such as long ids"
              checked={spreadsheet}
              onChange={setSpreadsheet}
            />
          </>
        )}
        {task.result && <Outcome of={task.result} query={query} />}
        <TaskFooter
          task={task}
          progress={`Exporting: ${number(task.soFar?.count ?? 0)} so far`}
          ifFailed="No file was saved."
        >
          Download
        </TaskFooter>
      </form>
    </Dialog>
  );
}

function Outcome({ of, query }: { of: Exported; query: string }) {
  return (
    <>
      <p className="notice good" role="status">
        Exported {counted(of.count, "letter")}.
      </p>
      {[...of.notes].map(([key, { column, count, text }]) => (
        <Caveat key={key} when>
          <code>{column}</code>: {counted(count, "cell")} {text}.
        </Caveat>
      ))}
      <Caveat when={of.schemaless}>
        Exported without a schema, which the registry has not given:{" "}
        {counted(of.schemaless, "letter")}.
      </Caveat>
      <Unknown count={of.unknown} />
      <ArchivedMonths pages={[of]} query={query} />
    </>
  );
}
