// One job as it runs: its counts, why it waits, and its controls.
import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { refresh, REFRESH_MS } from "../api/cache";
import { useMay } from "../api/caller";
import { api } from "../api/client";
import { usePages } from "../api/pages";
import { FailureKind, JobState, PauseReason, type Job } from "../gen/dlo/v1/replay_service_pb";
import { href } from "../route";
import { counted, duration, number, place, shortId, word } from "../text/format";
import { Dialog, Field, submit } from "../widgets/forms";
import { Card, Facts, Heading, Table, Time } from "../widgets/layout";
import { More, Problem, Status } from "../widgets/states";
import { ApprovalCard, ApprovalControls } from "./Approval";
import { JobBadges, Progress } from "./progress";

const RUNNING_REFRESH_MS = 1000;

export function JobPage({ id }: { id: string }) {
  const may = useMay();
  const found = useQuery({
    queryKey: ["job", id],
    queryFn: () => api.replay.getJob({ id }),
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
  const failures = job.failed + job.inDoubt + job.unrepaired;
  return (
    <>
      <Heading
        title={`${job.erasure ? "Erasure" : "Replay"} of ${counted(job.total, "letter")}`}
        under={
          <>
            <JobBadges job={job} />
            <span>by {job.actor}</span>
            <Time of={job.startTime} />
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
          {job.detail || word(PauseReason, job.pauseReason)}
        </p>
      )}
      <ApprovalCard job={job} />
      {job.erasure ? <ErasedCounts job={job} /> : <Counts job={job} />}
      {failures > 0 && may("ListJobFailures") && <Failures id={id} count={failures} />}
      <Settings job={job} />
    </>
  );
}

function Counts({ job }: { job: Job }) {
  const ifAny = (count: bigint) => count > 0 && number(count);
  return (
    <Card title="Progress" tools={<a href={href.letters(`job:${job.id}`)}>Its letters</a>}>
      <Progress job={job} />
      <Facts
        className="counts"
        of={[
          ["Published", number(job.published)],
          ["Pending", number(job.pending)],
          [
            "Died again",
            job.diedAgain ? (
              <a href={href.letters(`job:${job.id} state:died_again`)}>{number(job.diedAgain)}</a>
            ) : (
              "0"
            ),
          ],
          ["Failed", number(job.failed)],
          ["Skipped", number(job.skipped)],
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
          Archive files and notes are cleared afterwards. For the receipt, run{" "}
          <code>dlo erase --receipt {job.erasureRunId}</code>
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
          ["Start", job.startTime && <Time of={job.startTime} exact />],
          ["End", job.endTime && <Time of={job.endTime} exact />],
          ["Job id", <code>{job.id}</code>],
        ]}
      />
    </Card>
  );
}

function Controls({ job: { id, state, pending, pace } }: { job: Job }) {
  const [asking, setAsking] = useState<"rate" | "cancel">();
  const [rate, setRate] = useState(String(pace?.rate || ""));
  const close = () => setAsking(undefined);
  const control = useMutation({
    mutationFn: (call: () => Promise<unknown>) => call(),
    onSuccess: close,
    onSettled: refresh,
  });
  const problem = <Problem error={control.error} />;
  return (
    <>
      {!asking && problem}
      <button onClick={() => setAsking("rate")}>Rate…</button>
      <button onClick={() => setAsking("cancel")}>Cancel…</button>
      {state === JobState.PAUSED ? (
        <button
          key="resume"
          className="primary"
          onClick={() => control.mutate(() => api.replay.resumeJob({ id }))}
        >
          Resume
        </button>
      ) : (
        <button
          key="pause"
          className="primary"
          onClick={() => control.mutate(() => api.replay.pauseJob({ id }))}
        >
          Pause
        </button>
      )}
      {asking === "rate" && (
        <Dialog title="Change the rate" onClose={close}>
          <form
            className="stack"
            onSubmit={submit(() =>
              control.mutate(() => api.replay.setJobRate({ id, rate: Number(rate) })),
            )}
          >
            <Field
              label="Letters a second"
              type="number"
              min={0.001}
              step="any"
              placeholder="unlimited"
              value={rate}
              onChange={setRate}
            />
            {problem}
            <footer>
              <button className="primary">Set the rate</button>
            </footer>
          </form>
        </Dialog>
      )}
      {asking === "cancel" && (
        <Dialog title="Cancel this job?" onClose={close}>
          <p>
            What was sent stays sent. What is pending ({counted(pending, "letter")}) stays as it
            was.
          </p>
          {problem}
          <footer>
            <button
              className="primary"
              onClick={() => control.mutate(() => api.replay.cancelJob({ id }))}
            >
              Cancel the job
            </button>
          </footer>
        </Dialog>
      )}
    </>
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
            <td className="main">{reason}</td>
          </tr>
        ))}
      </Table>
      <More of={failures} />
    </Card>
  );
}
