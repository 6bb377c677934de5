// Has the server read every archived file back, and lists the faults.
import { api } from "../api/client";
import { eachPage } from "../api/pages";
import { useTask, type Step } from "../api/task";
import { counted } from "../text/format";
import { Dialog, submit } from "../widgets/forms";
import { TaskButton, TaskFooter } from "../widgets/tasks";

interface Verified {
  files: bigint;
  letters: bigint;
  problems: string[];
}

async function verify({ report, signal }: Step<Verified>) {
  const sum: Verified = { files: 0n, letters: 0n, problems: [] };
  for await (const page of eachPage((pageToken) =>
    api.archive.verifyArchive({ pageToken }, { signal }),
  )) {
    sum.files += page.fileCount;
    sum.letters += page.letterCount;
    sum.problems.push(...page.faults.map(({ problem }) => problem));
    report(sum);
  }
  return sum;
}

export const VerifyButton = () => (
  <TaskButton
    label="Verify…"
    needs="VerifyArchive"
    dialog={(onClose) => <VerifyDialog onClose={onClose} />}
  />
);

function VerifyDialog({ onClose }: { onClose: () => void }) {
  const task = useTask(verify);
  const { result, soFar } = task;
  return (
    <Dialog title="Verify the archive" onClose={onClose}>
      <form className="stack" onSubmit={submit(task.start)}>
        <p>Reads every file, and checks it against its manifest. Closing this stops it.</p>
        {result && (
          <p className={result.problems.length > 0 ? "notice bad" : "notice good"} role="status">
            {result.problems.length > 0
              ? `Found fault with ${counted(result.problems.length, "file")}.`
              : `Verified ${counted(result.letters, "letter")} in ${counted(result.files, "file")}.`}
          </p>
        )}
        {soFar?.problems.map((problem) => (
          <p key={problem}>{problem}</p>
        ))}
        <TaskFooter
          task={task}
          progress={`Verifying: ${counted(soFar?.files ?? 0, "file")} so far`}
          ifFailed="Not every file was checked."
        >
          Verify
        </TaskFooter>
      </form>
    </Dialog>
  );
}
