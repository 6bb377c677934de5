// Counts what an erasure would remove, asks, erases, and leads to the receipt.
import { useQuery } from "@tanstack/react-query";
import { useId, useState } from "react";
import { cache } from "../api/cache";
import { useTask } from "../api/task";
import { go, href } from "../route";
import { counted, number } from "../text/format";
import { Dialog, Field, submit, Tick } from "../widgets/forms";
import { Status } from "../widgets/states";
import { Caveat, TaskButton, TaskFooter } from "../widgets/tasks";
import { erase, type Erasure } from "./erasure";
import { countsText, whatIsLeft } from "./Receipt";

export const EraseButton = ({ query }: { query: string }) =>
  query && (
    <TaskButton
      label="Erase…"
      needs="EraseLetters"
      dialog={(onClose) => <EraseDialog query={query} onClose={onClose} />}
    />
  );

function EraseDialog({ query, onClose }: { query: string; onClose: () => void }) {
  const preview = useQuery({
    queryKey: ["erase", useId(), query],
    queryFn: ({ signal }) => erase({ query, dryRun: true }, { signal }),
    meta: { frozen: true },
    gcTime: 0,
  });
  return (
    <Dialog title="Erase" onClose={onClose}>
      <code>{query}</code>
      <Status of={preview} what="the count" />
      {preview.data && <Question found={preview.data} />}
    </Dialog>
  );
}

const total = (erasure?: Erasure) => (erasure ? erasure.stored + erasure.archived : 0n);

function Question({ found }: { found: Erasure }) {
  const [note, setNote] = useState("");
  const [isSure, setSure] = useState(false);
  const { cutoff, allowanceValue } = found.last;
  const task = useTask<Erasure>((step) => erase({ query: found.query, cutoff, note }, step), {
    changes: true,
    onDone({ last }) {
      // Back must not show an erased letter.
      cache.removeQueries({ predicate: ({ meta }) => !!meta?.snapshot });
      go(last.job ? href.job(last.job.id) : href.run(last.run!.id));
    },
  });
  const count = total(found);
  const waits = allowanceValue.case && count > allowanceValue.value;
  let action = `Erase ${counted(count, "letter")}`;
  if (waits) action = "Ask for approval";
  if (count === 0n) action = "Complete an earlier erasure";
  return (
    <form className="stack" onSubmit={submit(task.start)}>
      {count > 0 ? (
        <p>
          Found <b>{countsText(found)}</b>. Their values also go from notes and recorded queries.
        </p>
      ) : (
        <p>No letter matches. If an erasure by this query failed, run it again to complete it.</p>
      )}
      {whatIsLeft(found).map((problem) => (
        <Caveat key={problem} when>
          Would be left: {problem}
        </Caveat>
      ))}
      <Caveat when={waits}>It will wait for another admin's approval.</Caveat>
      <Field
        label="Note"
        hint="For the audit log, such as the request's number. Leave personal data out."
        value={note}
        onChange={setNote}
      />
      <Tick
        label="I know that no restore or import brings them back"
        checked={isSure}
        onChange={setSure}
      />
      <TaskFooter
        task={task}
        progress={`Erasing: ${number(total(task.soFar))} of ${number(count)}`}
        ifFailed="The erasure is not complete until you run it again."
        className="danger"
        disabled={!isSure}
      >
        {action}
      </TaskFooter>
    </form>
  );
}
