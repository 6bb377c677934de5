// Who changed what, newest first.
import { useState } from "react";
import { api } from "../api/client";
import { usePages } from "../api/pages";
import { href } from "../route";
import { number, shortId } from "../text/format";
import { Field, submit } from "../widgets/forms";
import { Heading, Table, Time } from "../widgets/layout";
import { Empty, More, Status } from "../widgets/states";

const PAGE = 100;

export function AuditPage() {
  const [draft, setDraft] = useState({ actor: "", action: "" });
  const [filter, setFilter] = useState(draft);
  const entries = usePages({
    key: ["audit", filter.actor, filter.action],
    fetch: (pageToken, signal) =>
      api.letters.listAuditEntries({ ...filter, pageSize: PAGE, pageToken }, { signal }),
    items: (page) => page.entries,
    step: PAGE,
    live: true,
  });
  return (
    <>
      <Heading title="Audit log" under="Every change by an operator or a rule" />
      <form className="toolbar" onSubmit={submit(() => setFilter(draft))}>
        <Field
          label="Actor"
          placeholder="anyone"
          value={draft.actor}
          onChange={(actor) => setDraft({ ...draft, actor })}
        />
        <Field
          label="Action"
          placeholder="replay, discard…"
          value={draft.action}
          onChange={(action) => setDraft({ ...draft, action })}
        />
        <button>Filter</button>
      </form>
      <Status of={entries.query} what="the audit log" />
      {entries.complete && entries.items.length === 0 && (
        <Empty title="No entries">
          <p>Replays, discards and changes to causes are recorded here.</p>
        </Empty>
      )}
      {entries.items.length > 0 && (
        <Table label="Audit entries" columns={["Change", "Letters:figure", "When:figure"]}>
          {entries.items.map((entry) => (
            <tr key={entry.id}>
              <td className="main">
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
              </td>
              <td className="figure">{entry.count > 0 && number(entry.count)}</td>
              <td className="figure">
                <Time of={entry.time} />
              </td>
            </tr>
          ))}
        </Table>
      )}
      <More of={entries} />
    </>
  );
}
