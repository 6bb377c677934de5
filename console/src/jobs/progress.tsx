// How far a job has come.
import { timestampMs } from "@bufbuild/protobuf/wkt";
import { JobState, type Job } from "../gen/dlo/v1/replay_service_pb";
import { number, word } from "../text/format";
import { Badge, type Tone } from "../widgets/layout";

const TONES: Partial<Record<JobState, Tone>> = {
  [JobState.RUNNING]: "accent",
  [JobState.PAUSED]: "warn",
  [JobState.AWAITING_APPROVAL]: "warn",
  [JobState.DONE]: "good",
};

/** When it began or is due to. A job that was cancelled before its time has no start. */
export const startOf = ({ startTime, endTime }: Job) =>
  startTime && endTime && timestampMs(endTime) < timestampMs(startTime) ? undefined : startTime;

export function JobBadges({ job }: { job: Job }) {
  const unsent = job.failed + job.inDoubt + job.unrepaired;
  const isScheduled = job.state === JobState.RUNNING && job.detail.startsWith("scheduled");
  return (
    <>
      {isScheduled ? (
        <Badge>scheduled</Badge>
      ) : (
        <Badge tone={TONES[job.state]}>{word(JobState, job.state)}</Badge>
      )}
      {job.diedAgain > 0 && <Badge tone="bad">{number(job.diedAgain)} died again</Badge>}
      {unsent > 0 && <Badge tone="bad">{number(unsent)} to look at</Badge>}
    </>
  );
}

export function Progress({ job }: { job: Job }) {
  const parts = {
    good: job.published - job.diedAgain,
    bad: job.diedAgain + job.failed,
    warn: job.inDoubt,
    plain: job.skipped + job.cancelled,
  };
  return (
    <div
      className="progress"
      role="progressbar"
      aria-label="Letters dealt with"
      aria-valuemax={Number(job.total)}
      aria-valuenow={Number(job.total - job.pending)}
    >
      {Object.entries(parts).map(([tone, count]) => (
        <i
          key={tone}
          className={tone}
          style={{ width: `${(100 * Math.max(0, Number(count))) / Number(job.total || 1)}%` }}
        />
      ))}
    </div>
  );
}
