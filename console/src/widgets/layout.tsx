// The pieces that pages are made of.
import { timestampDate, type Timestamp } from "@bufbuild/protobuf/wkt";
import type { ReactNode } from "react";
import { duration, moment } from "../text/format";
import { useClock } from "./clock";

export type Tone = "plain" | "good" | "warn" | "bad" | "accent";

export function Badge({ tone = "plain", children }: { tone?: Tone; children: ReactNode }) {
  return <span className={`badge ${tone}`}>{children}</span>;
}

export function Heading({
  title,
  under,
  children,
}: {
  title: string;
  under?: ReactNode;
  children?: ReactNode;
}) {
  return (
    <header className="heading">
      <title>{`${title} · dlo`}</title>
      <div>
        <h1>{title}</h1>
        {under && <div className="meta">{under}</div>}
      </div>
      <div className="actions">{children}</div>
    </header>
  );
}

export function Card({
  title,
  tools,
  children,
}: {
  title: string;
  tools?: ReactNode;
  children: ReactNode;
}) {
  return (
    <section className="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {tools}
      </header>
      {children}
    </section>
  );
}

/** Names with their values. Those without a value are left out. */
export function Facts({
  of,
  className = "facts",
}: {
  of: [string, ReactNode][];
  className?: string;
}) {
  return (
    <dl className={className}>
      {of
        .filter(([, value]) => Boolean(value))
        .map(([name, value], index) => (
          <div key={index}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

/** A heading of "Name:classes" gives its cell those classes. */
export function Table({
  label,
  columns,
  lead,
  children,
}: {
  label: string;
  columns: string[];
  lead?: ReactNode;
  children: ReactNode;
}) {
  return (
    <table aria-label={label}>
      <thead>
        <tr>
          {lead}
          {columns
            .map((column) => column.split(":"))
            .map(([name, classes]) => (
              <th key={name} scope="col" className={classes}>
                {name}
              </th>
            ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  );
}

interface Choices<T> {
  label: string;
  options: readonly T[];
  value: T | undefined;
  onChange: (value: T) => void;
}

export function Choice<T extends string>({ label, options, value, onChange }: Choices<T>) {
  return (
    <div className="choice" role="group" aria-label={label}>
      {options.map((option) => (
        <button
          key={option}
          type="button"
          aria-pressed={option === value}
          onClick={() => onChange(option)}
        >
          {option}
        </button>
      ))}
    </div>
  );
}

/** How long ago, or with `exact` the time as a query takes it. */
export function Time({ of, exact }: { of?: Timestamp; exact?: boolean }) {
  const date = of && timestampDate(of);
  const text = useClock((nowMs) => date && (exact ? moment(date) : age(date, nowMs)));
  if (!date) return <>–</>;
  return (
    <time dateTime={date.toISOString()} title={exact ? undefined : moment(date)}>
      {text}
    </time>
  );
}

function age(date: Date, nowMs: number) {
  const seconds = (nowMs - date.getTime()) / 1000;
  if (Math.abs(seconds) < 5) return "just now";
  return seconds < 0 ? `in ${duration(-seconds)}` : `${duration(seconds)} ago`;
}
