// One job as it runs: its counts, why it waits, and its controls.
import { useQuery } from "@tanstack/react-query";
import { REFRESH_MS } from "../api/cache";
import { useMay } from "../api/caller";
import { api } from "../api/client";
import { usePages } from "../api/pages";
import {
  FailureKind,
  Inclusion,
  JobState,
  PauseReason,
  type Job,
} from "../gen/dlo/v1/replay_service_pb";
import { withLabels } from "../replay/labels";
import { href } from "../route";
import { counted, duration, number, place, shortId, word } from "../text/format";
import { Card, Facts, Heading, Table, Time } from "../widgets/layout";
import { More, Status } from "../widgets/states";
import { ApprovalCard, ApprovalControls } from "./Approval";
import { BalanceCard } from "./Balance";
import { Controls } from "./Controls";
import { JobBadges, Progress, startOf } from "./progress";

const RUNNING_REFRESH_MS = 1000;

function kindOf({ erasure, copy, returnToSource }: Job) {
  if (erasure) return "Erasure";
  return copy ? "Copy" : returnToSource ? "Return" : "Replay";
}

export function JobPage({ id }: { id: string }) {
  const may = useMay();
  const found = useQuery({
    queryKey: ["job", id],
    queryFn: ({ signal }) => api.replay.getJob({ id }, { signal }),
    // Second deaths come after a job is done, too.
    refetchInterval: ({ state }) =>
      state.data?.job?.state === JobState.RUNNING ? RUNNING_REFRESH_MS : REFRESH_MS,
  });
  const job = found.data?.job;
  if (!job)
    return (
      <>
        <Heading title="Job" />
        <Status of={found} what="the job" />
      </>
    );
  const paused = job.state === JobState.PAUSED;
  const waiting = job.state === JobState.AWAITING_APPROVAL;
  const steerable = !job.erasure && (paused || job.state === JobState.RUNNING);
  const failures = job.failed + job.inDoubt + job.unrepaired + job.heldBack + job.heldBackByPlan;
  return (
    <>
      <Heading
        title={`${kindOf(job)} of ${counted(job.total, "letter")}`}
        under={
          <>
            <JobBadges job={job} />
            <span>by {job.actor}</span>
            <Time of={startOf(job) ?? job.endTime} />
          </>
        }
      >
        {may("PauseJob") && steerable && <Controls job={job} />}
        {waiting && <ApprovalControls job={job} />}
      </Heading>
      <Status of={found} what="the job" />
      {(job.detail || paused) && (
        <p className={paused || waiting ? "notice warn" : "notice"} role="status">
          {paused && "Paused: "}
          {waiting && "Awaiting approval: "}
          {withLabels(job.detail) || word(PauseReason, job.pauseReason)}
        </p>
      )}
      <ApprovalCard job={job} />
      {job.erasure ? <ErasedCounts job={job} /> : <Counts job={job} />}
      {!job.erasure && !job.copy && !waiting && <BalanceCard job={job} />}
      {failures > 0 && may("ListJobFailures") && <Failures id={id} count={failures} />}
      <Settings job={job} />
    </>
  );
}

function Counts({ job }: { job: Job }) {
  const ifAny = (count: bigint) => count > 0 && number(count);
  // The job's own letters are closed by a second death. These are the ones that it opened.
  const newer = `plan:${job.id}/died-again`;
  return (
    <Card
      title="Progress"
      tools={!job.copy && <a href={href.letters(`job:${job.id}`)}>Its letters</a>}
    >
      <Progress job={job} />
      <Facts
        className="counts"
        of={[
          ["Published", number(job.published)],
          ["Pending", number(job.pending)],
          [
            "Died again",
            job.diedAgain ? (
              <>
                <a href={href.letters(newer)}>{number(job.diedAgain)}</a>{" "}
                <small>
                  <a href={href.causes(newer)}>by cause</a>
                </small>
              </>
            ) : (
              "0"
            ),
          ],
          ["Failed", number(job.failed)],
          ["Skipped", number(job.skipped)],
          ["Held back", ifAny(job.heldBack + job.heldBackByPlan)],
          ["In doubt", ifAny(job.inDoubt)],
          ["Cancelled", ifAny(job.cancelled)],
          ["Resent", ifAny(job.resent)],
        ]}
      />
      <p className="quiet">
        Published means that the broker confirmed and routed a letter, not that a consumer
        succeeded.
      </p>
    </Card>
  );
}

function ErasedCounts({ job }: { job: Job }) {
  return (
    <Card title="Progress">
      <Progress job={job} />
      <Facts
        className="counts"
        of={[
          ["Erased", number(job.published)],
          ["Pending", number(job.pending)],
          ["Left", number(job.failed)],
          ["Already gone", number(job.skipped)],
        ]}
      />
      {job.erasureRunId && (
        <p className="quiet">
          Archive files and notes are cleared afterwards.{" "}
          <a href={href.run(job.erasureRunId)}>See the receipt</a>
        </p>
      )}
    </Card>
  );
}

function Settings({ job }: { job: Job }) {
  const { rate, canary, watch, maxDeathsValue, maxDepth } =
    (job.erasure ? undefined : job.pace) ?? {};
  return (
    <Card title="Details">
      <Facts
        of={[
          [
            job.returnToSource ? "Returns to" : job.copy ? "Copies to" : "To",
            !job.erasure &&
              job.targets.map((target) => (
                <div key={place(target)}>
                  {place(target)} ({number(target.count)})
                </div>
              )),
          ],
          ["Query", job.query && <a href={href.letters(job.query)}>{job.query}</a>],
          [
            "Redirects",
            job.redirects.length > 0 &&
              job.redirects.map((redirect) => (
                <div key={redirect.number}>
                  <code>{redirect.match}</code> to {redirect.to} ({number(redirect.count)})
                </div>
              )),
          ],
          ["Includes", job.include.map((hazard) => word(Inclusion, hazard)).join(", ")],
          ["Once per", job.oncePer],
          ["Order", job.orderBy && `by ${job.orderBy}${job.per && `, within each ${job.per}`}`],
          ["Repair", job.repair],
          ["Rate", !job.erasure && (rate ? `${number(rate)} a second` : "unlimited")],
          [
            "Canary",
            !!canary &&
              `${number(canary)} first, each step watched for ${duration(Number(watch?.seconds ?? 0))}`,
          ],
          ["Pauses above", maxDeathsValue?.case && `${maxDeathsValue.value}% died again`],
          ["Max depth", !!maxDepth && number(maxDepth)],
          ["Note", job.note],
          ["Start", startOf(job) && <Time of={job.startTime} exact />],
          ["End", job.endTime && <Time of={job.endTime} exact />],
          ["Job id", <code>{job.id}</code>],
        ]}
      />
    </Card>
  );
}

function Failures({ id, count }: { id: string; count: bigint }) {
  const pageSize = 50;
  const failures = usePages({
    // They come oldest first, so a full first page stays as it is.
    key: ["job failures", id, String(Math.min(Number(count), pageSize + 1))],
    fetch: (pageToken, signal) =>
      api.replay.listJobFailures({ id, pageSize, pageToken }, { signal }),
    items: (page) => page.failures,
    step: pageSize,
    live: true,
  });
  return (
    <Card title="Letters to look at">
      <Status of={failures.query} what="failures" />
      <Table label="Failures" columns={["Letter", "Outcome", "Why"]}>
        {failures.items.map(({ letterId, kind, reason }) => (
          <tr key={letterId}>
            <td>
              <a className="row-link" href={href.letter(letterId)}>
                {shortId(letterId)}
              </a>
            </td>
            <td>{word(FailureKind, kind)}</td>
            <td className="main">{withLabels(reason)}</td>
          </tr>
        ))}
      </Table>
      <More of={failures} />
    </Card>
  );
}
