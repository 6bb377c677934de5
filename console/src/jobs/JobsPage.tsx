// The replays that were started, newest first.
import { useState } from "react";
import { api } from "../api/client";
import { usePages } from "../api/pages";
import { JobState } from "../gen/dlo/v1/replay_service_pb";
import { href } from "../route";
import { counted, number, place } from "../text/format";
import { Choice, Heading, Table, Time } from "../widgets/layout";
import { Empty, More, Status } from "../widgets/states";
import { JobBadges, Progress } from "./progress";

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
  "To approve": [JobState.AWAITING_APPROVAL],
};
type Shown = keyof typeof STATES;

export function JobsPage() {
  const [shown, setShown] = useState<Shown>("All");
  const jobs = usePages({
    key: ["jobs", shown],
    fetch: (pageToken, signal) =>
      api.replay.listJobs({ states: STATES[shown], pageSize: PAGE, pageToken }, { signal }),
    items: (page) => page.jobs,
    step: PAGE,
    live: true,
  });
  return (
    <>
      <Heading title="Jobs" under="Each is one replay of a frozen set of letters">
        <Choice
          label="State"
          options={Object.keys(STATES) as Shown[]}
          value={shown}
          onChange={setShown}
        />
      </Heading>
      <Status of={jobs.query} what="jobs" />
      {jobs.complete && jobs.items.length === 0 && (
        <Empty title="No jobs">
          <p>
            A replay of a <a href={href.causes()}>cause</a>, a search or ticked letters shows up
            here.
          </p>
        </Empty>
      )}
      {jobs.items.length > 0 && (
        <Table label="Jobs" columns={["Job", "State", "Published:wide", "Started:figure wide"]}>
          {jobs.items.map((job) => (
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
                <Time of={job.startTime} />
              </td>
            </tr>
          ))}
        </Table>
      )}
      <More of={jobs} />
    </>
  );
}
