// Where each message of a job's plan is now, and what those on each line add up to.
import { useState } from "react";
import { useSeesUnmasked } from "../api/caller";
import { api } from "../api/client";
import { usePages } from "../api/pages";
import { BalanceKind, type BalanceLine, type Job } from "../gen/dlo/v1/replay_service_pb";
import { ConfirmButton } from "../replay/ConfirmDialog";
import { href, useParam } from "../route";
import { counted, number } from "../text/format";
import { Field, submit } from "../widgets/forms";
import { Card, Table } from "../widgets/layout";
import { Loading, Status } from "../widgets/states";

const TITLES: Record<BalanceKind, string> = {
  [BalanceKind.UNSPECIFIED]: "Total",
  [BalanceKind.SUCCEEDED]: "Succeeded",
  [BalanceKind.DIED_AGAIN]: "Died again, still open",
  [BalanceKind.UNCONFIRMED]: "Sent, unconfirmed",
  [BalanceKind.DISCARDED]: "Discarded",
  [BalanceKind.NOT_SENT]: "Not sent",
  [BalanceKind.SENDING]: "Being sent",
  [BalanceKind.IN_DOUBT]: "In doubt",
  [BalanceKind.COMPENSATED]: "Compensated",
  [BalanceKind.RETURNED]: "Returned",
  [BalanceKind.GONE]: "No longer in the store",
  [BalanceKind.UNRECORDED]: "Planned by an older dlo",
};

export function BalanceCard({ job: { id, state } }: { job: Job }) {
  const maySum = useSeesUnmasked();
  const [asked, setSum] = useParam("sum");
  // A link from an operator still shows the counts to everyone else.
  const sum = maySum ? asked : "";
  const following = usePages({
    // A job that pauses or ends is worth reading again at once.
    key: ["balance", id, sum, String(state)],
    fetch: (pageToken, signal) => api.replay.getJobBalance({ id, sum, pageToken }, { signal }),
    items: ({ job }) => (job?.balance ? [job.balance] : []),
    live: true,
  });
  const [balance] = following.items;
  // Kept while the lines are read again, so that the dialog stays open.
  const [unconfirmed, setUnconfirmed] = useState("");
  const query = balance?.lines.find(({ kind }) => kind === BalanceKind.UNCONFIRMED)?.query;
  if (query && query !== unconfirmed) setUnconfirmed(query);
  const columns = ["Where they are:main", "Letters:figure", ...(sum ? ["Sum:figure"] : [])];
  return (
    <Card title="Balance" tools={unconfirmed && <ConfirmButton query={unconfirmed} what="sent" />}>
      <Status of={following.query} what="the balance" />
      {!balance && following.following && <Loading what="the balance" />}
      {balance?.all && (
        <div className="balance">
          <Table label="Balance" columns={columns}>
            {[...balance.lines, balance.all].map((line) => (
              <Line key={line.kind} line={line} />
            ))}
          </Table>
        </div>
      )}
      {maySum && <SumForm sum={sum} onChange={setSum} />}
    </Card>
  );
}

function Line({ line: { kind, count, query, sumValue, unsummedCount } }: { line: BalanceLine }) {
  const hasLetters = count > 0 && !!query;
  return (
    <tr>
      <td className="main">
        {hasLetters ? <a href={href.letters(query)}>{TITLES[kind]}</a> : TITLES[kind]}
        {hasLetters && kind === BalanceKind.DIED_AGAIN && (
          <>
            {" · "}
            <a href={href.causes(query)}>their causes</a>
          </>
        )}
        {unsummedCount > 0 && (
          <div className="meta">No amount in {counted(unsummedCount, "letter")}</div>
        )}
      </td>
      <td className="figure">{number(count)}</td>
      {sumValue.case && (
        <td className="figure">{count > 0 && unsummedCount === count ? "?" : sumValue.value}</td>
      )}
    </tr>
  );
}

function SumForm({ sum, onChange }: { sum: string; onChange: (sum: string) => void }) {
  const [draft, setDraft] = useState(sum);
  return (
    <form className="toolbar" onSubmit={submit(() => onChange(draft.trim()))}>
      <Field label="Field to add up" placeholder="body./amount" value={draft} onChange={setDraft} />
      <button>Add up</button>
    </form>
  );
}
