// One run of the archive as it goes, and its receipt if it was for an erasure.
import { useQuery } from "@tanstack/react-query";
import { api } from "../api/client";
import { RunState, type ArchiveRun } from "../gen/dlo/v1/archive_service_pb";
import { href } from "../route";
import { counted, number, word } from "../text/format";
import { Badge, Card, Facts, Heading, Time, type Tone } from "../widgets/layout";
import { Empty, Status } from "../widgets/states";
import { Caveat } from "../widgets/tasks";
import { erasures } from "./erasure";
import { countsText, Receipt } from "./Receipt";

const POLL_MS = 500;
const TONES: Partial<Record<RunState, Tone>> = {
  [RunState.RUNNING]: "accent",
  [RunState.DONE]: "good",
  [RunState.FAILED]: "bad",
};

export function RunPage({ id }: { id: string }) {
  const found = useQuery({
    queryKey: ["run", id],
    queryFn: () => api.archive.getArchiveRun({ id }),
    refetchInterval: ({ state }) => !state.data?.run?.endTime && !!state.data?.run && POLL_MS,
    staleTime: ({ state }) => (state.data?.run?.endTime ? Infinity : 0),
  });
  const run = found.data?.run;
  const erasure = erasures.get(id);
  const isErasure = !!erasure || !!run?.erasure;
  return (
    <>
      <Heading
        title={isErasure ? "Erasure" : "Archive run"}
        under={
          run && (
            <>
              <Badge tone={TONES[run.state]}>{word(RunState, run.state)}</Badge>
              {run.actor && <span>by {run.actor}</span>}
              <Time of={run.createTime} exact />
            </>
          )
        }
      >
        <a href={href.archive()}>Go to the archive</a>
      </Heading>
      <Status of={found} what="the run" />
      {found.data && !run && <Empty title="There is no such run" />}
      {run && !run.endTime && (
        <p className="notice" role="status">
          {erasure && `Erased ${countsText(erasure)}. Files and notes are still to be cleared. `}
          {run.state === RunState.QUEUED
            ? "It waits for another run to end, or for a replica with the housekeeping role."
            : "The server does the work, and goes on if you leave."}
        </p>
      )}
      {run?.endTime && isErasure && <Receipt run={run} />}
      {run && (!isErasure || run.total > 0) && <Moves run={run} />}
    </>
  );
}

function Moves({ run }: { run: ArchiveRun }) {
  return (
    <Card title="Letters">
      <Facts
        className="counts"
        of={[
          ["Due", number(run.total)],
          ["Archived", number(run.moved)],
        ]}
      />
      <Caveat when={run.stayed}>
        {counted(run.stayed, "letter")} stayed in the store: they changed meanwhile, or wait for a
        schema from a registry, or the server's log says why.
      </Caveat>
      {run.error && <p className="notice bad">{run.error}</p>}
    </Card>
  );
}
