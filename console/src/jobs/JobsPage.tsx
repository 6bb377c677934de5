// The replays that were started, newest first.
import { api } from "../api/client";
import { usePages } from "../api/pages";
import { JobState, type Job } from "../gen/dlo/v1/replay_service_pb";
import { href, useChoice, useParam } from "../route";
import { counted, number, place } from "../text/format";
import { Field } from "../widgets/forms";
import { Choice, Heading, Table, Time } from "../widgets/layout";
import { Empty, HasLeft, More, News, Status } from "../widgets/states";
import { useSteadyRows } from "../widgets/steadyRows";
import { JobBadges, Progress, startOf } from "./progress";

const PAGE = 50;
const STATES = {
  All: [
    JobState.AWAITING_APPROVAL,
    JobState.RUNNING,
    JobState.PAUSED,
    JobState.DONE,
    JobState.CANCELLED,
  ],
  Running: [JobState.RUNNING],
  Paused: [JobState.PAUSED],
  Ended: [JobState.DONE, JobState.CANCELLED],
  "To approve": [JobState.AWAITING_APPROVAL],
};

export function JobsPage() {
  const state = useChoice("state", STATES);
  const [typed, setActor] = useParam("actor");
  const actor = typed.trim();
  const jobs = usePages({
    key: ["jobs", state.value, actor],
    fetch: (pageToken, signal) =>
      api.replay.listJobs(
        { states: STATES[state.value], actor, pageSize: PAGE, pageToken },
        { signal },
      ),
    items: (page) => page.jobs,
    step: PAGE,
    live: true,
  });
  const steady = useSteadyRows(`${state.value} ${actor}`, jobs.items, (job) => job.id);
  return (
    <>
      <Heading title="Jobs" under="Each is one replay of a frozen set of letters">
        <Choice label="State" {...state} />
      </Heading>
      <div className="toolbar">
        <Field label="Started by" placeholder="anyone" value={typed} onChange={setActor} />
      </div>
      <Status of={jobs.query} what="jobs" />
      {jobs.complete && steady.rows.length === 0 && (
        <Empty title="No jobs">
          <p>
            A replay of a <a href={href.causes()}>cause</a>, a search or ticked letters shows up
            here.
          </p>
        </Empty>
      )}
      <News of={steady} noun="job" />
      {steady.rows.length > 0 && (
        <Table label="Jobs" columns={["Job", "State", "Published:wide", "Started:figure wide"]}>
          {steady.rows.map((job) => (
            <tr key={job.id}>
              <td className="main">
                <a className="row-link clip" href={href.job(job.id)}>
                  {counted(job.total, "letter")} to{" "}
                  {job.erasure ? "erase" : job.targets.map(place).join(", ")}
                </a>
                <div className="clip quiet">
                  {[job.actor, job.note, job.detail || job.query].filter(Boolean).join(" · ")}
                </div>
              </td>
              {steady.hasLeft(job) ? <HasLeft columns={3} /> : <Figures job={job} />}
            </tr>
          ))}
        </Table>
      )}
      <More of={jobs} />
    </>
  );
}

function Figures({ job }: { job: Job }) {
  return (
    <>
      <td>
        <div className="badges">
          <JobBadges job={job} />
        </div>
      </td>
      <td className="wide">
        <Progress job={job} />
        <small className="quiet">
          {number(job.published)} of {number(job.total)}
        </small>
      </td>
      <td className="figure wide">
        <Time of={startOf(job)} />
      </td>
    </>
  );
}
