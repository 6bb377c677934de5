// From a choice of letters to a running job. What is started is the plan that is on the screen.
import { useMutation, useQuery } from "@tanstack/react-query";
import { useId, useState } from "react";
import { useMay } from "../api/caller";
import { api } from "../api/client";
import type { Plan, Repair } from "../gen/dlo/v1/replay_service_pb";
import { go, href } from "../route";
import { utf8 } from "../text/bytes";
import { counted, duration } from "../text/format";
import { Dialog, Field, submit } from "../widgets/forms";
import { Problem, Status } from "../widgets/states";
import { NO_OPTIONS, planFields, PlanOptions } from "./PlanOptions";
import { PlanView } from "./PlanView";

const ADVISED_CANARY = "10";

interface Subject {
  selection: { query: string } | { letterIds: string[] };
  /** Of a single letter, so that it can be edited. */
  body?: Uint8Array;
}

export function ReplayButton({
  what = "",
  className,
  ...subject
}: Subject & { what?: string; className?: string }) {
  const [open, setOpen] = useState(false);
  if (!useMay()("PlanReplay")) return null;
  return (
    <>
      <button className={className} onClick={() => setOpen(true)}>
        {`Replay ${what}`.trim()}…
      </button>
      {open && <ReplayDialog {...subject} onClose={() => setOpen(false)} />}
    </>
  );
}

function ReplayDialog({ selection, body, onClose }: Subject & { onClose: () => void }) {
  const [options, setOptions] = useState(NO_OPTIONS);
  const [planned, setPlanned] = useState(NO_OPTIONS);
  const planning = useQuery({
    queryKey: ["plan", useId(), selection, planned],
    queryFn: ({ signal }) =>
      api.replay.planReplay({ ...selection, ...planFields(planned) }, { signal }),
    meta: { frozen: true },
    gcTime: 0,
  });
  const changed = JSON.stringify(options) !== JSON.stringify(planned);
  const plan = planning.data?.plan;
  const adopt = ({ patch, removeHeaders }: Repair) => {
    const repaired = { ...options, patch, removeHeaders: removeHeaders.join("\n") };
    setOptions(repaired);
    setPlanned(repaired);
  };
  return (
    <Dialog title="Replay" onClose={onClose}>
      {"query" in selection && <code className="quiet">{selection.query}</code>}
      <Status of={planning} what="the plan" />
      {plan && <PlanView plan={plan} onRepair={adopt} />}
      <PlanOptions
        options={options}
        body={body && utf8(body)}
        changed={changed}
        onChange={setOptions}
        onPlan={() => setPlanned(options)}
      />
      <Start plan={changed ? undefined : plan} returns={options.returnToSource} />
    </Dialog>
  );
}

/** The pace, which needs no new plan, and the confirmation. */
function Start({ plan, returns }: { plan?: Plan; returns: boolean }) {
  const [rate, setRate] = useState("");
  const [chosenCanary, setCanary] = useState<string>();
  const [watch, setWatch] = useState("30");
  const [maxDeaths, setMaxDeaths] = useState("20");
  const [note, setNote] = useState("");
  const canary = returns ? "" : (chosenCanary ?? (plan?.canaryAdvised ? ADVISED_CANARY : ""));
  const verb = returns ? "Return" : "Replay";
  const starting = useMutation({
    mutationFn: () =>
      api.replay.startReplay({
        jobId: plan?.jobId,
        note,
        pace: {
          rate: Number(rate),
          canary: BigInt(Number(canary)),
          watch: { seconds: BigInt(Number(watch)) },
          maxDeathsValue: { case: "maxDeaths", value: Number(maxDeaths) },
          maxDepth: plan?.pace?.maxDepth,
        },
      }),
    onSuccess: ({ job }) => job && go(href.job(job.id)),
  });
  const total = Number(plan?.total ?? 0);
  const seconds = Math.max(
    Number(plan?.estimate?.seconds ?? 0),
    Number(rate) ? total / Number(rate) : 0,
  );
  return (
    // Enter in a field must not send anything: only the button does.
    <form
      className="stack"
      onSubmit={submit(starting.mutate)}
      onKeyDown={(event) =>
        event.key === "Enter" && event.target instanceof HTMLInputElement && event.preventDefault()
      }
    >
      <div className="fields">
        <Field
          label="Rate"
          hint="letters a second"
          type="number"
          min={0.001}
          step="any"
          placeholder="unlimited"
          value={rate}
          onChange={setRate}
        />
        <Field
          label="Canary"
          hint="first step, then ×10"
          type="number"
          min={1}
          placeholder="none"
          disabled={returns}
          value={canary}
          onChange={setCanary}
        />
        <Field
          label="Watch"
          hint="seconds a step"
          type="number"
          min={1}
          required
          disabled={!canary}
          value={watch}
          onChange={setWatch}
        />
        <Field
          label="Pause above"
          hint="% died again"
          type="number"
          min={0}
          max={100}
          step="any"
          required
          value={maxDeaths}
          onChange={setMaxDeaths}
        />
      </div>
      <Field label="Note" placeholder="Why, for the audit log" value={note} onChange={setNote} />
      <Problem error={starting.error} />
      <footer>
        {total > 0 && (
          <span className="quiet">
            About {duration(seconds)} of sending{canary && ", and the watch after each step"}
          </span>
        )}
        <button className="primary" disabled={!total || starting.isPending}>
          {plan?.needsApproval
            ? "Ask for approval"
            : total
              ? `${verb} ${counted(total, "letter")}`
              : verb}
        </button>
      </footer>
    </form>
  );
}
