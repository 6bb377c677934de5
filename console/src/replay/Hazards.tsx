// What could deliver a message twice or lose one. The server says which apply, and what to do.
import type { Hazard, Inclusion } from "../gen/dlo/v1/replay_service_pb";
import { counted } from "../text/format";
import { Tick, toggled } from "../widgets/forms";
import { withLabels } from "./labels";

export function Hazards({
  hazards,
  include,
  onChange,
}: {
  hazards: Hazard[];
  include: Inclusion[];
  onChange: (include: Inclusion[]) => void;
}) {
  if (hazards.length === 0) return null;
  return (
    <fieldset className="hazards">
      <legend>Hazards</legend>
      {hazards.map(({ inclusion, word, included, leftOutCount, risk, remedy, detail }) => (
        <div key={inclusion} className={`notice hazard ${included ? "bad" : "warn"}`}>
          <Tick
            label={`Include ${word}`}
            checked={include.includes(inclusion)}
            onChange={(on) => onChange(toggled(include, inclusion, on))}
          />
          <p>
            <b>{included ? "Included." : `${counted(leftOutCount, "letter")} left out.`}</b> {risk}
          </p>
          {detail && <p>{withLabels(detail)}</p>}
          <p>{remedy}</p>
        </div>
      ))}
    </fieldset>
  );
}
