// The pace, which needs no new plan, and the button that starts the plan on the screen.
import { Code } from "@connectrpc/connect";
import { useState } from "react";
import { codeOf } from "../api/cache";
import { api } from "../api/client";
import type { Plan } from "../gen/dlo/v1/replay_service_pb";
import { go, href } from "../route";
import { duration } from "../text/format";
import { SwitchButton, useAction } from "../widgets/actions";
import { Field, NoteField, submit } from "../widgets/forms";
import { Time } from "../widgets/layout";
import { Problem } from "../widgets/states";
import { LABELS, withLabels } from "./labels";
import type { Options } from "./options";
import { lettersToSend, toSend } from "./PlanView";

const ADVISED_CANARY = "10";

/** An expired plan is refused, and later forgotten. So is one that somebody has cancelled. */
const isOver = (error: unknown) => [Code.FailedPrecondition, Code.NotFound].includes(codeOf(error));

export function StartForm({
  plan,
  options,
  onPlanAgain,
}: {
  /** Absent while the options have no plan. */
  plan?: Plan;
  options: Options;
  onPlanAgain: () => void;
}) {
  const { verb } = options;
  const [rate, setRate] = useState("");
  const [chosenCanary, setCanary] = useState<string>();
  const [watch, setWatch] = useState("30");
  const [maxDeaths, setMaxDeaths] = useState("");
  const [note, setNote] = useState("");
  const [tried, setTried] = useState<string>();
  const returns = verb === "Return";
  const canary = returns ? "" : (chosenCanary ?? (plan?.canaryAdvised ? ADVISED_CANARY : ""));
  // The plan was made without a canary, and for copies a canary changes the server's default.
  const usualDeaths = verb === "Copy" && canary ? undefined : plan?.pace?.maxDeathsValue;
  const starting = useAction({
    mutationFn() {
      setTried(plan?.jobId);
      return api.replay.startReplay({
        jobId: plan?.jobId,
        note,
        pace: {
          rate: Number(rate),
          canary: BigInt(Number(canary)),
          watch: { seconds: BigInt(Number(watch)) },
          maxDeathsValue: maxDeaths ? { case: "maxDeaths", value: Number(maxDeaths) } : usualDeaths,
          maxDepth: plan?.pace?.maxDepth,
        },
      });
    },
    onSuccess: ({ job }) => job && go(href.job(job.id)),
  });
  const error = plan?.jobId === tried ? starting.error : null;
  const hasExpired = !!error && isOver(error);
  const count = plan ? Number(toSend(plan)) : 0;
  const seconds = Math.max(
    Number(plan?.estimate?.seconds ?? 0),
    Number(rate) ? count / Number(rate) : 0,
  );
  let label: string = plan && count > 0 ? `${verb} ${lettersToSend(plan, options)}` : verb;
  if (plan?.needsApproval) label = "Ask for approval";
  if (hasExpired) label = "Plan again";
  return (
    // Enter in a field must not send anything: only the button does.
    <form
      className="stack"
      onSubmit={submit(hasExpired ? onPlanAgain : starting.run)}
      onKeyDown={(event) =>
        event.key === "Enter" && event.target instanceof HTMLInputElement && event.preventDefault()
      }
    >
      <div className="fields">
        <Field
          label={LABELS["--rate"]}
          hint="letters a second"
          type="number"
          min={0.001}
          step="any"
          placeholder="unlimited"
          value={rate}
          onChange={setRate}
        />
        <Field
          label={LABELS["--canary"]}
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
          placeholder={String(usualDeaths?.value ?? "default")}
          value={maxDeaths}
          onChange={setMaxDeaths}
        />
      </div>
      <NoteField value={note} onChange={setNote} />
      {hasExpired ? (
        <p className="notice warn" role="alert">
          This plan has expired, and nothing was sent. A new plan keeps your choices, and may find
          other letters.
        </p>
      ) : (
        <Problem error={error} reword={withLabels} />
      )}
      <footer>
        {count > 0 && (
          <span className="quiet">
            {plan?.startTime && (
              <>
                Starts at <Time of={plan.startTime} exact />.{" "}
              </>
            )}
            About {duration(seconds)} of sending{canary && ", and the watch after each step"}
          </span>
        )}
        <SwitchButton
          className="primary"
          label={label}
          meaning={hasExpired ? "plan" : "start"}
          busy={!count || starting.isPending}
        />
      </footer>
    </form>
  );
}
