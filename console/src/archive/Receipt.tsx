// What an erasure removed, what it left, and where dlo can never erase.
import { timestampDate } from "@bufbuild/protobuf/wkt";
import type { ArchiveRun, ErasureJob } from "../gen/dlo/v1/archive_service_pb";
import { counted, number } from "../text/format";
import { download } from "../transfer/download";
import { Card, Facts } from "../widgets/layout";
import { erasures, type Erasure } from "./erasure";

export const countsText = ({ stored, archived }: Erasure) =>
  `${counted(stored, "letter")} in the store and ${number(archived)} in the archive`;

export function whatIsLeft(erasure?: Erasure, run?: ArchiveRun) {
  const named = [...(erasure?.left ?? []), ...(run?.erasure?.left ?? [])];
  const left = [...new Set(named.map(({ problem }) => problem))];
  if (erasure?.unknown)
    left.push(
      `${counted(erasure.unknown, "letter")} that may match, and that dlo could not decode`,
    );
  if (erasure?.replaying)
    left.push(
      `${counted(erasure.replaying, "letter")} that a job is publishing, or a compensation posting`,
    );
  if (run?.error && left.length === 0) left.push(run.error);
  return left;
}

const jobText = ({ id, actor, cancelled, erasedCount }: ErasureJob) =>
  cancelled
    ? `Cancelled ${actor}'s plan ${id}, whose repair held erased data.`
    : `${actor}'s job ${id} will skip ${counted(erasedCount, "erased letter")}.`;

/** The same lines go on the page and into the file. */
function linesOf(run: ArchiveRun, erasure?: Erasure): [string, string[]][] {
  const { rewrittenFileCount = 0n, cleared = [], jobs = [], outOfReach = [] } = run.erasure ?? {};
  const lines: [string, string[]][] = [
    ["Erased", erasure ? [countsText(erasure)] : []],
    ["Query", erasure ? [erasure.query] : []],
    ["Left", whatIsLeft(erasure, run)],
    ["Archive files rewritten", [number(rewrittenFileCount)]],
    ["Also cleared", cleared.map(({ place, count }) => `${place}: ${number(count)}`)],
    ["Jobs", jobs.map(jobText)],
    ["dlo cannot reach", outOfReach],
  ];
  return lines.filter(([, items]) => items.length > 0);
}

const Items = ({ of }: { of: string[] }) =>
  of.length === 1 ? (
    of[0]
  ) : (
    <ul className="bullets">
      {of.map((item) => (
        <li key={item}>{item}</li>
      ))}
    </ul>
  );

/** For a run that has ended. */
export function Receipt({ run }: { run: ArchiveRun }) {
  const erasure = erasures.get(run.id);
  const lines = linesOf(run, erasure);
  const isComplete = whatIsLeft(erasure, run).length === 0;
  let verdict = "The erasure is not complete. Erase again once what is left has changed.";
  if (isComplete)
    verdict = erasure
      ? "The erasure is complete."
      : "The run left nothing. The audit log says how many letters were erased.";
  function save() {
    const end = timestampDate(run.endTime!).toISOString();
    const text = lines.map(([name, items]) => [`${name}:`, ...items].join("\n  ")).join("\n");
    download([`Run ${run.id}, ended ${end}\n${verdict}\n${text}\n`], `erasure-${run.id}.txt`);
  }
  return (
    <Card title="Receipt" tools={<button onClick={save}>Download</button>}>
      <p className={isComplete ? "notice good" : "notice bad"} role="status">
        {verdict}
      </p>
      <Facts of={lines.map(([name, items]) => [name, <Items of={items} />])} />
      {erasure && <p className="quiet">Download it now: dlo does not keep the query.</p>}
    </Card>
  );
}
