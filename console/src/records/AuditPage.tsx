// Who changed or read what, newest first. The filter is in the address.
import { timestampFromDate } from "@bufbuild/protobuf/wkt";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { paced } from "../api/cache";
import { api } from "../api/client";
import { usePages } from "../api/pages";
import type { AuditEntry } from "../gen/dlo/v1/dead_letter_service_pb";
import { UndoButton } from "../replay/UndoDialog";
import { go, href, useRoute, withParams } from "../route";
import { moment, number, shortId, zone } from "../text/format";
import { Field, Select, submit, Tick } from "../widgets/forms";
import { Heading, Table, Time } from "../widgets/layout";
import { Empty, More, News, Status } from "../widgets/states";
import { useSteadyRows } from "../widgets/steadyRows";

const PAGE = 100;

/** The times have their zone, so that the address means the same to a colleague elsewhere. */
type Filter = Record<"actor" | "action" | "since" | "until" | "changes", string>;

function useFilter(): Filter {
  const { params } = useRoute();
  const text = (name: string) => params.get(name) ?? "";
  return {
    actor: text("actor"),
    action: text("action"),
    since: text("since"),
    until: text("until"),
    changes: text("changes"),
  };
}

const isTime = (text: string) => !Number.isNaN(Date.parse(text));

function timestamp(text: string) {
  if (text && !isTime(text)) throw new Error(`"${text}" in the address is not a time.`);
  return text ? timestampFromDate(new Date(text)) : undefined;
}

export function AuditPage() {
  const filter = useFilter();
  const list = JSON.stringify(filter);
  const entries = usePages({
    key: ["audit", list],
    fetch: (pageToken, signal) =>
      api.letters.listAuditEntries(
        {
          actor: filter.actor,
          action: filter.action,
          since: timestamp(filter.since),
          until: timestamp(filter.until),
          onlyChanges: !!filter.changes,
          pageSize: PAGE,
          pageToken,
        },
        { signal },
      ),
    items: (page) => page.entries,
    step: PAGE,
    live: true,
  });
  const steady = useSteadyRows(list, entries.items, (entry) => entry.id);
  return (
    <>
      <Heading title="Audit log" under="What operators and rules changed, and who read what" />
      <FilterForm filter={filter} />
      <Status of={entries.query} what="the audit log" />
      {entries.complete && steady.rows.length === 0 && (
        <Empty title="No entries">
          <p>Replays, discards and changes to causes are recorded here.</p>
        </Empty>
      )}
      <News of={steady} noun="record" />
      {steady.rows.length > 0 && (
        <Table label="Audit entries" columns={["Change", "Letters:figure", "When:figure"]}>
          {steady.rows.map((entry) => (
            <Entry key={entry.id} entry={entry} />
          ))}
        </Table>
      )}
      <More of={entries} />
    </>
  );
}

/** As a datetime-local field holds it. */
const local = (time: string) => (isTime(time) ? moment(new Date(time)).slice(0, 16) : "");
const zoned = (time: string) => time && moment(new Date(time));

function FilterForm({ filter }: { filter: Filter }) {
  const actions = useQuery({
    queryKey: ["audit actions"],
    queryFn: ({ signal }) => api.letters.listAuditActions({}, { signal }),
    refetchInterval: paced,
  });
  // What was typed and not yet applied. Another address drops it.
  const address = JSON.stringify(filter);
  const [typed, setTyped] = useState({ address, changes: {} as Partial<Filter> });
  if (typed.address !== address) setTyped({ address, changes: {} });
  const draft = { ...filter, ...typed.changes };
  const type = (changes: Partial<Filter>) =>
    setTyped({ address, changes: { ...typed.changes, ...changes } });
  const apply = (changes: Partial<Filter> = {}) =>
    go(withParams({ ...draft, actor: draft.actor.trim(), ...changes }));
  const timeField = (name: "since" | "until", label: string) => (
    <Field
      label={`${label} (UTC${zone(new Date())})`}
      type="datetime-local"
      value={local(draft[name])}
      onChange={(time) => type({ [name]: zoned(time) })}
    />
  );
  return (
    <form className="toolbar" onSubmit={submit(apply)}>
      <Field
        label="Actor"
        placeholder="anyone"
        value={draft.actor}
        onChange={(actor) => type({ actor })}
      />
      <Select
        label="Action"
        none="any"
        options={actions.data?.actions ?? []}
        value={filter.action}
        onChange={(action) => apply({ action })}
      />
      {timeField("since", "From")}
      {timeField("until", "Before")}
      <button>Filter</button>
      <Tick
        label="Only changes"
        checked={!!filter.changes}
        onChange={(on) => apply({ changes: on ? "only" : "" })}
      />
    </form>
  );
}

function Entry({ entry }: { entry: AuditEntry }) {
  return (
    <tr>
      <td className="main">
        <div className="spread">
          <div>
            <b>{entry.action}</b> by {entry.actor} {entry.note && <q>{entry.note}</q>}
            <div className="meta">
              {entry.jobId && <a href={href.job(entry.jobId)}>job {shortId(entry.jobId)}</a>}
              {entry.causeId && <a href={href.cause(entry.causeId)}>cause {entry.causeId}</a>}
              {entry.query && (
                <code className="clip" title={entry.query}>
                  {entry.query}
                </code>
              )}
              {entry.detail && <span>{entry.detail}</span>}
            </div>
          </div>
          <UndoButton discard={entry} />
        </div>
      </td>
      <td className="figure">{entry.count > 0 && number(entry.count)}</td>
      <td className="figure">
        <Time of={entry.time} />
      </td>
    </tr>
  );
}
