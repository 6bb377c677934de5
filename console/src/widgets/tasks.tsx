// What the dialogs and forms of longer tasks share.
import type { ReactNode } from "react";
import { useMay } from "../api/caller";
import { DialogButton, Field } from "./forms";
import { Problem } from "./states";

interface Opener {
  label: string;
  /** The method without which it is not offered. */
  needs: string;
  dialog: (onClose: () => void) => ReactNode;
}

export function TaskButton({ label, needs, dialog }: Opener) {
  return useMay()(needs) && <DialogButton label={label}>{dialog}</DialogButton>;
}

interface Submitting {
  task: { isRunning: boolean; error: unknown };
  /** Shown while it runs. */
  progress: string;
  /** What a failure leaves behind, and how to go on. */
  ifFailed?: string;
  disabled?: boolean;
  className?: string;
  children: ReactNode;
}

/** The end of a form that starts a task. */
export function TaskFooter(props: Submitting) {
  const { task, progress, ifFailed, disabled, className = "primary", children } = props;
  return (
    <>
      <Problem error={task.error} />
      <footer className="task">
        <span role="status">{task.isRunning ? progress : !!task.error && ifFailed}</span>
        <button className={className} disabled={disabled} aria-disabled={task.isRunning}>
          {children}
        </button>
      </footer>
    </>
  );
}

/** Something that an answer leaves out or cannot vouch for, if there is any of it. */
export function Caveat({ when, children }: { when: unknown; children: ReactNode }) {
  if (!when) return null;
  return (
    <p className="notice warn">
      <span>{children}</span>
    </p>
  );
}

interface ScrollerProps {
  label: string;
  className?: string;
  children: ReactNode;
}

/** A box for a table that may be long or wide. */
export function Scroller({ label, className = "", children }: ScrollerProps) {
  return (
    <div className={`scroller ${className}`} role="group" aria-label={label} tabIndex={0}>
      {children}
    </div>
  );
}

export type Pair = [string, string];

interface PairsProps {
  /** Such as "Header". */
  noun: string;
  columns: Pair;
  pairs: Pair[];
  onChange: (pairs: Pair[]) => void;
}

/** Rows of two fields, so that no text has to be taken apart. */
export function Pairs({ noun, columns, pairs, onChange }: PairsProps) {
  return (
    <div className="stack">
      {pairs.map((pair, row) => (
        <fieldset key={row} className="pair" aria-label={`${noun} ${row + 1}`}>
          {columns.map((label, side) => (
            <Field
              key={label}
              label={label}
              value={pair[side]!}
              onChange={(text) => onChange(pairs.with(row, pair.with(side, text) as Pair))}
            />
          ))}
          <button type="button" onClick={() => onChange(pairs.toSpliced(row, 1))}>
            Remove
          </button>
        </fieldset>
      ))}
      <div>
        <button type="button" onClick={() => onChange([...pairs, ["", ""]])}>
          Add a {noun.toLowerCase()}
        </button>
      </div>
    </div>
  );
}
