// From a choice of letters to a running job. What is started is the plan that is on the screen.
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useId, useRef, useState } from "react";
import { useMay } from "../api/caller";
import { api } from "../api/client";
import type { Repair } from "../gen/dlo/v1/replay_service_pb";
import { Dialog, DialogButton } from "../widgets/forms";
import { Loading, Problem } from "../widgets/states";
import { Hazards } from "./Hazards";
import { withLabels } from "./labels";
import { keyOf, NO_OPTIONS, planFields, type Options } from "./options";
import { PlanOptions } from "./PlanOptions";
import { PlanView } from "./PlanView";
import { StartForm } from "./StartForm";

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
  if (!useMay()("PlanReplay")) return null;
  return (
    <DialogButton className={className} label={`${`Replay ${what}`.trim()}…`}>
      {(close) => <ReplayDialog {...subject} onClose={close} />}
    </DialogButton>
  );
}

function ReplayDialog({ onClose, ...subject }: Subject & { onClose: () => void }) {
  // The page behind it goes on changing, and must not change the plan.
  const { selection, body } = useRef(subject).current;
  const [options, setOptions] = useState(NO_OPTIONS);
  const [planned, setPlanned] = useState(NO_OPTIONS);
  const planning = useQuery({
    queryKey: ["plan", useId(), keyOf(planned)],
    queryFn: ({ signal }) =>
      api.replay.planReplay({ ...selection, ...planFields(planned) }, { signal }),
    // So that a hazard's tick keeps its place and the focus.
    placeholderData: keepPreviousData,
    meta: { frozen: true },
    gcTime: 0,
  });
  const changed = keyOf(options) !== keyOf(planned);
  const plan = planning.isError ? undefined : planning.data?.plan;
  const change = (changes: Partial<Options>) => setOptions((now) => ({ ...now, ...changes }));
  function planWith(changes: Partial<Options>) {
    change(changes);
    setPlanned({ ...planned, ...changes });
  }
  const adopt = ({ patch, removeHeaders }: Repair) =>
    planWith({ patch, removeHeaders: removeHeaders.join("\n") });
  return (
    <Dialog title="Replay" onClose={onClose}>
      {"query" in selection && <code className="quiet">{selection.query}</code>}
      {planning.isPending && <Loading what="the plan" />}
      {plan && (
        <PlanView plan={plan} options={planned} isOld={planning.isFetching} onRepair={adopt}>
          <Hazards
            hazards={plan.hazards}
            include={planned.include}
            onChange={(include) => planWith({ include })}
          />
        </PlanView>
      )}
      <PlanOptions
        options={options}
        change={change}
        body={body}
        changed={changed}
        onPlan={() => setPlanned(options)}
      />
      <Problem error={planning.error} retry={planning.refetch} reword={withLabels} />
      <StartForm
        plan={changed || planning.isFetching ? undefined : plan}
        options={options}
        onPlanAgain={() => void planning.refetch()}
      />
    </Dialog>
  );
}
