// Steering a job that runs or is paused.
import { useState } from "react";
import { refresh } from "../api/cache";
import { api } from "../api/client";
import { JobState, type Job } from "../gen/dlo/v1/replay_service_pb";
import { counted } from "../text/format";
import { SwitchButton, useAction } from "../widgets/actions";
import { DialogButton, Field } from "../widgets/forms";
import { Problem } from "../widgets/states";
import { CommandDialog } from "./CommandDialog";

export function Controls({ job }: { job: Job }) {
  const { id } = job;
  const isPaused = job.state === JobState.PAUSED;
  const switching = useAction({
    mutationFn: (): Promise<unknown> =>
      isPaused ? api.replay.resumeJob({ id }) : api.replay.pauseJob({ id }),
    onSettled: refresh,
  });
  return (
    <>
      <Problem error={switching.error} />
      <DialogButton label="Rate…" onOpen={refresh}>
        {(close) => <RateDialog job={job} onClose={close} />}
      </DialogButton>
      <DialogButton label="Cancel…">
        {(close) => (
          <CommandDialog
            title="Cancel this job?"
            label="Cancel the job"
            command={(note) => api.replay.cancelJob({ id, note })}
            onClose={close}
          >
            <p>
              What was sent stays sent. What is pending ({counted(job.pending, "letter")}) stays as
              it was.
            </p>
          </CommandDialog>
        )}
      </DialogButton>
      <SwitchButton
        className="primary"
        label={isPaused ? "Resume" : "Pause"}
        busy={switching.isPending}
        onClick={switching.run}
      />
    </>
  );
}

function RateDialog({ job: { id, pace }, onClose }: { job: Job; onClose: () => void }) {
  // Until something is typed it follows the job, whose rate a colleague may just have set.
  const [typed, setTyped] = useState<string>();
  const rate = typed ?? String(pace?.rate || "");
  return (
    <CommandDialog
      title="Change the rate"
      label="Set the rate"
      command={(note) => api.replay.setJobRate({ id, rate: Number(rate), note })}
      onClose={onClose}
    >
      <Field
        label="Letters a second"
        type="number"
        min={0.001}
        step="any"
        placeholder="unlimited"
        autoFocus
        value={rate}
        onChange={setTyped}
      />
    </CommandDialog>
  );
}
