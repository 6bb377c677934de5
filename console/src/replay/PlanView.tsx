// What a replay would do, what it leaves out, and what to beware of.
import type { ReactNode } from "react";
import type { Plan, Repair, RepairPreview } from "../gen/dlo/v1/replay_service_pb";
import { href } from "../route";
import { counted, number, place, shortId } from "../text/format";
import { Unknown } from "../widgets/states";
import { withLabels } from "./labels";
import type { Options } from "./options";

const CAUSES_SHOWN = 5;
const HELD_BACK_SHOWN = 20;
const DONE = { Replay: "sent", Copy: "copied", Return: "returned" };

export const toSend = (plan: Plan) => plan.total - plan.skipCount;

/** A fixer sees the letters only as they go, and may skip any. */
export const lettersToSend = (plan: Plan, { fixer }: Options) =>
  `${fixer.trim() && "at most "}${counted(toSend(plan), "letter")}`;

function headline(plan: Plan, options: Options) {
  const more = plan.limited ? ", and more may match" : "";
  if (toSend(plan) === 0n) return `There is nothing to send${more}`;
  return `${lettersToSend(plan, options).replace(/^a/, "A")} will be ${DONE[options.verb]}${more}`;
}

export function PlanView({
  plan,
  options,
  isOld,
  onRepair,
  children,
}: {
  plan: Plan;
  options: Options;
  /** The next plan is on its way. */
  isOld: boolean;
  onRepair: (repair: Repair) => void;
  /** Its hazards. */
  children: ReactNode;
}) {
  return (
    <section className="stack" aria-label="Plan" aria-busy={isOld}>
      <p className="total" role="status">
        {isOld ? "Planning…" : headline(plan, options)}
      </p>
      <Tally plan={plan} />
      <Unknown count={plan.unknownCount} />
      {children}
      {plan.warnings.map(({ text, repair }, index) => (
        <p key={index} className="notice warn">
          <span>{withLabels(text)}</span>
          {repair && <button onClick={() => onRepair(repair)}>Use this repair</button>}
        </p>
      ))}
      {plan.heldBackCount > 0 && <HeldBack plan={plan} />}
      {plan.repair && <RepairView repair={plan.repair} />}
    </section>
  );
}

function Row({ count, quiet, children }: { count?: bigint; quiet?: boolean; children: ReactNode }) {
  if (count === 0n) return null;
  return (
    <li className={quiet ? "quiet" : undefined}>
      <b>{count && number(count)}</b>
      <span>{children}</span>
    </li>
  );
}

/** A link to a tab of its own, so that the plan stays. */
function Aside({ to, children }: { to: string; children: ReactNode }) {
  return (
    <a href={to} target="_blank" rel="opener">
      {children}
    </a>
  );
}

function Tally({ plan }: { plan: Plan }) {
  const others = plan.causes.length - CAUSES_SHOWN;
  const isHazard = new Set(plan.hazards.map((hazard) => hazard.reason));
  return (
    <ul className="tally">
      {plan.targets.map((target, index) => (
        <Row key={index} count={target.count - target.skipCount}>
          to <b>{place(target)}</b>
        </Row>
      ))}
      {plan.causes.slice(0, CAUSES_SHOWN).map((cause) => (
        <Row key={cause.id} count={cause.count - cause.skipCount} quiet>
          of <Aside to={href.cause(cause.id)}>{cause.title}</Aside>
        </Row>
      ))}
      {others > 0 && <Row quiet>and of {counted(others, "more cause")}</Row>}
      {plan.redirects.map((redirect) => (
        <Row key={redirect.number} count={redirect.count} quiet>
          go to {redirect.to} by the redirect for <code>{redirect.match}</code>
        </Row>
      ))}
      <Row count={plan.skipCount}>skipped because of the patch. They stay as they are</Row>
      {plan.omissions
        .filter(({ reason }) => !isHazard.has(reason))
        .map((omission) => (
          <Row key={omission.reason} count={omission.count}>
            left out: {withLabels(omission.text)}
          </Row>
        ))}
    </ul>
  );
}

function HeldBack({ plan: { heldBack, heldBackCount } }: { plan: Plan }) {
  const link = (id: string) => <Aside to={href.letter(id)}>{shortId(id)}</Aside>;
  const others = Number(heldBackCount) - HELD_BACK_SHOWN;
  return (
    <details>
      <summary>{counted(heldBackCount, "letter")} held back, to keep the order</summary>
      <ul>
        {heldBack.slice(0, HELD_BACK_SHOWN).map(({ letterId, behindId }) => (
          <li key={letterId}>
            {link(letterId)} waits behind {link(behindId)}
          </li>
        ))}
        {others > 0 && <li className="quiet">and {number(others)} more</li>}
      </ul>
    </details>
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
          {sample.diff.map((line, index) => {
            const Line = line.startsWith("+") ? "ins" : line.startsWith("-") ? "del" : "code";
            return <Line key={index}>{line}</Line>;
          })}
        </figure>
      ))}
    </>
  );
}
