// What a replay would do, what it leaves out, and what to beware of.
import type { Plan, Repair, RepairPreview } from "../gen/dlo/v1/replay_service_pb";
import { counted, number, place, shortId } from "../text/format";

const CAUSES_SHOWN = 5;

export function PlanView({ plan, onRepair }: { plan: Plan; onRepair: (repair: Repair) => void }) {
  const others = plan.causes.length - CAUSES_SHOWN;
  return (
    <section className="stack" aria-label="Plan">
      <p className="total">
        {plan.total ? `${counted(plan.total, "letter")} will be sent` : "There is nothing to send"}
        {plan.limited && ", and more may match"}
      </p>
      <ul className="tally">
        {plan.targets.map((target) => (
          <li key={place(target)}>
            <b>{number(target.count)}</b>
            <span>
              to <b>{place(target)}</b>
            </span>
          </li>
        ))}
        {plan.causes.slice(0, CAUSES_SHOWN).map((cause) => (
          <li key={cause.id} className="quiet">
            <b>{number(cause.count)}</b>
            <span>of {cause.title}</span>
          </li>
        ))}
        {others > 0 && (
          <li className="quiet">
            <b />
            <span>and of {counted(others, "more cause")}</span>
          </li>
        )}
        {plan.omissions.map((omission) => (
          <li key={omission.reason}>
            <b>{number(omission.count)}</b>
            <span>left out: {omission.text}</span>
          </li>
        ))}
      </ul>
      {plan.warnings.map(({ text, repair }, index) => (
        <p key={index} className="notice warn">
          <span>{text}</span>
          {repair && <button onClick={() => onRepair(repair)}>Use this repair</button>}
        </p>
      ))}
      {plan.repair && <RepairView repair={plan.repair} />}
    </section>
  );
}

function RepairView({ repair }: { repair: RepairPreview }) {
  const skipped = repair.declined + repair.unrepairable;
  return (
    <>
      <p className={skipped ? "notice warn" : undefined}>
        Bodies: {number(repair.changed)} changed, {number(repair.unchanged)} unchanged.
        {skipped > 0 &&
          ` ${counted(skipped, "letter")} will be skipped: ${number(repair.declined)} by the patch's test, and ${number(repair.unrepairable)} that it does not fit.`}
      </p>
      {repair.samples.map((sample) => (
        <figure key={sample.letterId} className="diff">
          <figcaption>
            Letter {shortId(sample.letterId)}
            {sample.problem && `: ${sample.problem}`}
          </figcaption>
          {sample.diff.map((line, index) =>
            line.startsWith("+") ? <ins key={index}>{line}</ins> : <del key={index}>{line}</del>,
          )}
        </figure>
      ))}
    </>
  );
}
