// The choices that change what a plan holds: which letters, where to, when, and their repair.
import type { ReactNode } from "react";
import { utf8 } from "../text/bytes";
import { zone } from "../text/format";
import { applyEdit, withPlainEnds } from "../text/lineEnds";
import { Field, FileField, submit, Tick } from "../widgets/forms";
import { Choice } from "../widgets/layout";
import { LABELS } from "./labels";
import { STARTS, type Options, type TextOption } from "./options";

interface Editing {
  options: Options;
  change: (changes: Partial<Options>) => void;
}

const bind = ({ options, change }: Editing, name: TextOption) => ({
  value: options[name],
  onChange: (value: string) => change({ [name]: value }),
});

export function PlanOptions({
  body,
  changed,
  onPlan,
  ...editing
}: Editing & {
  /** The stored body, when there is one letter. */
  body?: Uint8Array;
  changed: boolean;
  onPlan: () => void;
}) {
  return (
    <form className="stack" onSubmit={submit(onPlan)}>
      <Section title="Repair the messages">
        {body && <BodyFields {...editing} stored={utf8(body)} />}
        <RepairFields {...editing} />
      </Section>
      <Section title="Choose letters and target">
        <TargetFields {...editing} />
      </Section>
      <Section title="Order and schedule">
        <TimingFields {...editing} />
      </Section>
      {changed && (
        <div className="notice">
          <span>The plan does not have these changes yet.</span>
          <button className="primary">Update the plan</button>
        </div>
      )}
    </form>
  );
}

function Section({ title, children }: { title: string; children: ReactNode }) {
  // The browser can point at a wrong field only while it is in view.
  return (
    <details onInvalid={(event) => (event.currentTarget.open = true)}>
      <summary>{title}</summary>
      <div className="stack">{children}</div>
    </details>
  );
}

function BodyFields({ options, change, stored }: Editing & { stored?: string }) {
  const text = options.body ?? stored ?? "";
  function edit(typed: string, cursor: number) {
    const isAsStored = typed === withPlainEnds(stored ?? "");
    change({ body: isAsStored ? undefined : applyEdit(text, typed, cursor) });
  }
  return (
    <>
      {stored !== undefined && !options.bodyFile && (
        <Field
          label="Body"
          rows={6}
          hint="The stored letter never changes."
          value={withPlainEnds(text)}
          onChange={edit}
        />
      )}
      <FileField
        label="Send a file instead"
        hint="Its exact bytes are the new body."
        onChange={(bodyFile) => change({ bodyFile })}
      />
    </>
  );
}

function RepairFields(editing: Editing) {
  return (
    <>
      <Field
        label="JSON Patch"
        rows={3}
        placeholder='[{"op": "add", "path": "/currency", "value": "EUR"}]'
        {...bind(editing, "patch")}
      />
      <div className="fields">
        <Field
          label="Set headers"
          rows={2}
          hint="NAME=TEXT, one a line"
          {...bind(editing, "setHeaders")}
        />
        <Field
          label={LABELS["--remove-header"]}
          rows={2}
          hint="One name a line"
          {...bind(editing, "removeHeaders")}
        />
        <Field label="Fixer" hint="A name from the config" {...bind(editing, "fixer")} />
      </div>
    </>
  );
}

function TargetFields(editing: Editing) {
  const { options, change } = editing;
  const verbTick = (verb: Options["verb"]) => ({
    checked: options.verb === verb,
    onChange: (on: boolean) => change({ verb: on ? verb : "Replay" }),
  });
  const amount = { type: "number", min: 1 };
  return (
    <>
      <div className="fields">
        <Field label="At most" placeholder="all" {...amount} {...bind(editing, "limit")} />
        <Field label={LABELS["--once-per"]} placeholder="key.order" {...bind(editing, "oncePer")} />
        <Field label={LABELS["--to"]} placeholder="its origin" {...bind(editing, "to")} />
        <Field label={LABELS["--broker"]} placeholder="its own" {...bind(editing, "broker")} />
        <Field
          label={LABELS["--max-depth"]}
          placeholder="any"
          {...amount}
          {...bind(editing, "maxDepth")}
        />
      </div>
      <Tick
        label={`${LABELS["--copy"]} there, and leave the letters as they are`}
        {...verbTick("Copy")}
      />
      <Tick
        label={`${LABELS["--return"]} to their dead-letter queue, as they came`}
        {...verbTick("Return")}
      />
    </>
  );
}

function TimingFields(editing: Editing) {
  const { start, at } = editing.options;
  return (
    <>
      <div className="fields">
        <Field
          label={LABELS["--order-by"]}
          placeholder="body./sequence"
          hint="A letter that is not sent holds back the rest"
          {...bind(editing, "orderBy")}
        />
        <Field
          label={LABELS["--per"]}
          placeholder="key.account"
          hint="These do not wait for each other"
          {...bind(editing, "per")}
        />
      </div>
      <div className="schedule">
        <div className="field">
          <b>Start</b>
          <Choice
            label="Start"
            options={STARTS}
            value={start}
            onChange={(chosen) => editing.change({ start: chosen })}
          />
        </div>
        {start === "After a while" && (
          <Field
            label="Minutes to wait"
            type="number"
            min={0}
            step="any"
            required
            {...bind(editing, "afterMinutes")}
          />
        )}
        {start === "At a time" && (
          <Field
            label="Start at"
            type="datetime-local"
            hint={`Your time, UTC${zone(at ? new Date(at) : new Date())}`}
            required
            {...bind(editing, "at")}
          />
        )}
      </div>
    </>
  );
}
