// The choices that change what a plan holds: which letters, where to, and their repair.
import { Inclusion } from "../gen/dlo/v1/replay_service_pb";
import { word } from "../text/format";
import { Field, submit, Tick, toggled } from "../widgets/forms";

export const NO_OPTIONS = {
  limit: "",
  oncePer: "",
  to: "",
  broker: "",
  maxDepth: "",
  returnToSource: false,
  include: [] as Inclusion[],
  body: undefined as string | undefined,
  patch: "",
  fixer: "",
  setHeaders: "",
  removeHeaders: "",
};
export type Options = typeof NO_OPTIONS;

const INCLUSIONS = [
  Inclusion.REPLAYED,
  Inclusion.DISCARDED,
  Inclusion.RETURNED,
  Inclusion.DOUBTFUL,
  Inclusion.OVER_LIMIT,
  Inclusion.FAN_OUT,
  Inclusion.NO_WAY_BACK,
  Inclusion.WHOLE_BATCH,
];

const lines = (text: string) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

function headerSetting(line: string) {
  const at = line.indexOf("=");
  if (at < 1) throw new Error(`A header to set is written NAME=TEXT, which "${line}" is not.`);
  return { name: line.slice(0, at), text: line.slice(at + 1) };
}

/** As fields of a PlanReplayRequest. */
export function planFields({
  limit,
  oncePer,
  to,
  broker,
  maxDepth,
  returnToSource,
  include,
  body,
  patch,
  fixer,
  setHeaders,
  removeHeaders,
}: Options) {
  const repaired = body !== undefined || (patch + fixer + setHeaders + removeHeaders).trim();
  const repair = {
    bodyValue:
      body === undefined
        ? undefined
        : { case: "body" as const, value: new TextEncoder().encode(body) },
    patch: patch.trim(),
    fixer: fixer.trim(),
    setHeaders: lines(setHeaders).map(headerSetting),
    removeHeaders: lines(removeHeaders),
  };
  return {
    limit: BigInt(Number(limit)),
    oncePer: oncePer.trim(),
    to: to.trim(),
    broker: broker.trim(),
    // Part of the plan, which warns when a broker tells no depth.
    pace: { maxDepth: BigInt(Number(maxDepth)) },
    returnToSource,
    include,
    repair: repaired ? repair : undefined,
  };
}

interface Props {
  options: Options;
  /** The stored body, when there is one letter and it is text. */
  body?: string;
  changed: boolean;
  onChange: (options: Options) => void;
  onPlan: () => void;
}

export function PlanOptions({ options, body: stored, changed, onChange, onPlan }: Props) {
  const field = (name: Exclude<keyof Options, "include" | "body" | "returnToSource">) => ({
    value: options[name],
    onChange: (value: string) => onChange({ ...options, [name]: value }),
  });
  return (
    <form className="stack" onSubmit={submit(onPlan)}>
      <details>
        <summary>Repair the messages</summary>
        <div className="stack">
          {stored !== undefined && (
            <Field
              label="Body"
              rows={6}
              hint="The stored letter never changes."
              value={options.body ?? stored}
              onChange={(text) =>
                onChange({ ...options, body: text === stored ? undefined : text })
              }
            />
          )}
          <Field
            label="JSON Patch"
            rows={3}
            placeholder='[{"op": "add", "path": "/currency", "value": "EUR"}]'
            {...field("patch")}
          />
          <div className="fields">
            <Field
              label="Set headers"
              rows={2}
              hint="NAME=TEXT, one a line"
              {...field("setHeaders")}
            />
            <Field
              label="Remove headers"
              rows={2}
              hint="One name a line"
              {...field("removeHeaders")}
            />
            <Field label="Fixer" hint="A name from the config" {...field("fixer")} />
          </div>
        </div>
      </details>
      <details>
        <summary>Choose letters and target</summary>
        <div className="stack">
          <div className="fields">
            <Field label="At most" type="number" min={1} placeholder="all" {...field("limit")} />
            <Field label="Once per" placeholder="key.order" {...field("oncePer")} />
            <Field label="To queue" placeholder="its origin" {...field("to")} />
            <Field label="On broker" placeholder="its own" {...field("broker")} />
            <Field
              label="Max depth"
              type="number"
              min={1}
              placeholder="any"
              {...field("maxDepth")}
            />
          </div>
          <Tick
            label="Return them to their dead-letter queue, as they came"
            checked={options.returnToSource}
            onChange={(returnToSource) => onChange({ ...options, returnToSource })}
          />
          <fieldset className="actions">
            <legend>Also send these, which may deliver a message twice or lose one</legend>
            {INCLUSIONS.map((each) => (
              <Tick
                key={each}
                label={word(Inclusion, each)}
                checked={options.include.includes(each)}
                onChange={(on) =>
                  onChange({ ...options, include: toggled(options.include, each, on) })
                }
              />
            ))}
          </fieldset>
        </div>
      </details>
      {changed && (
        <div className="notice">
          <span>The plan does not have these changes yet.</span>
          <button className="primary">Update the plan</button>
        </div>
      )}
    </form>
  );
}
