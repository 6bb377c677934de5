// The first page: what is failing, how much, and since when.
import type { Timestamp } from "@bufbuild/protobuf/wkt";
import { useState } from "react";
import { baseUrl, api, savedToken } from "../api/client";
import { usePages } from "../api/pages";
import { Reason, type Cause } from "../gen/dlo/v1/letter_pb";
import { ReplayButton } from "../replay/ReplayDialog";
import { go, href } from "../route";
import { QueryBox } from "../search/QueryBox";
import { counted, number, place, word } from "../text/format";
import { Choice, Heading, Table, Time } from "../widgets/layout";
import { ArchivedMonths, Empty, Loading, More } from "../widgets/states";
import { FailureChart, Sparkline } from "./charts";
import { Drains } from "./Drains";
import { Marks } from "./Marks";
import { useTrends, type Period } from "./trends";

const ROWS = 50;

const seconds = (time?: Timestamp) => Number(time?.seconds ?? 0);

const ORDERS = {
  "Most open": (a: Cause, b: Cause) => Number(b.openCount - a.openCount),
  "Last seen": (a: Cause, b: Cause) => seconds(b.lastTime) - seconds(a.lastTime),
  Newest: (a: Cause, b: Cause) => seconds(b.firstTime) - seconds(a.firstTime),
};
type Order = keyof typeof ORDERS;

/** A scan gives a cause once for each stretch of letters. */
function addUp(parts: Cause[]) {
  const causes = new Map<string, Cause>();
  for (const part of parts) {
    const sum = causes.get(part.id);
    if (!sum) {
      causes.set(part.id, { ...part });
      continue;
    }
    sum.openCount += part.openCount;
    sum.totalCount += part.totalCount;
    if (seconds(part.firstTime) < seconds(sum.firstTime)) sum.firstTime = part.firstTime;
    if (seconds(part.lastTime) > seconds(sum.lastTime)) sum.lastTime = part.lastTime;
  }
  return [...causes.values()];
}

export function CausesPage({ query }: { query: string }) {
  const [period, setPeriod] = useState<Period>("24h");
  const [order, setOrder] = useState<Order>("Most open");
  const [rows, setRows] = useState(ROWS);
  const list = usePages({
    key: ["causes", query],
    fetch: (pageToken, signal) =>
      api.letters.listCauses({ query, pageSize: 1000, pageToken }, { signal }),
    items: (page) => page.causes,
    live: true,
  });
  const causes = addUp(list.items).sort(ORDERS[order]);
  const shown = causes.slice(0, rows);
  const trends = useTrends(period, shown);
  const open = causes.reduce((sum, cause) => sum + cause.openCount, 0n);
  const none = list.complete && causes.length === 0;
  const summary = `${list.complete ? "" : "At least "}${counted(open, "open letter")} in ${counted(causes.filter((cause) => cause.openCount).length, "cause")}`;

  return (
    <>
      <Heading
        title="Causes"
        under={list.query.data ? summary : "Letters, grouped by the bug that made them"}
      />
      {none && !query && <FirstLetter />}
      <div className="columns">
        <FailureChart trends={trends} period={period} onPeriod={setPeriod} />
        <Drains />
      </div>
      <QueryBox query={query} asked={list.query} onSearch={(text) => go(href.causes(text))}>
        <Choice
          label="Order"
          options={Object.keys(ORDERS) as Order[]}
          value={order}
          onChange={setOrder}
        />
      </QueryBox>
      <ArchivedMonths pages={list.pages} query={query} />
      {list.query.isPending && <Loading what="causes" />}
      {none && query && (
        <Empty title="No cause matches">
          <p>Try fewer terms, or a longer time.</p>
        </Empty>
      )}
      <More of={list} stopped="Stopped, so the counts are too low." />
      {shown.length > 0 && (
        <Table
          label="Causes"
          columns={[
            "Cause",
            `Trend, ${period}:wide`,
            "First seen:wide",
            "Last seen:wide",
            "Open:figure",
            "Total:figure wide",
          ]}
        >
          {shown.map((cause) => (
            <Row
              key={cause.id}
              cause={cause}
              query={query}
              counts={trends.data?.causes.find(({ causeId }) => causeId === cause.id)?.counts}
            />
          ))}
        </Table>
      )}
      {causes.length > rows && (
        <div className="more">
          <button onClick={() => setRows(rows + ROWS)}>Show more causes</button>
        </div>
      )}
    </>
  );
}

function Row({ cause, query, counts }: { cause: Cause; query: string; counts?: bigint[] }) {
  const letters = `cause:${cause.id} ${query}`.trim();
  return (
    <tr className={cause.muted || !cause.openCount ? "settled" : undefined}>
      <td className="main">
        <div className="spread">
          <div>
            <a className="row-link" href={query ? href.letters(letters) : href.cause(cause.id)}>
              {cause.title}
            </a>
            <div className="clip">{cause.pattern}</div>
            <div className="meta">
              <Marks cause={cause} />
              <span>{place(cause.origin)}</span>
              <span>{word(Reason, cause.reason)}</span>
              {cause.note && <em className="clip">{cause.note}</em>}
            </div>
          </div>
          {cause.openCount > 0 && (
            <ReplayButton className="on-hover wide" selection={{ query: letters }} />
          )}
        </div>
      </td>
      <td className="wide">
        <Sparkline counts={counts} reason={cause.reason} />
      </td>
      <td className="wide quiet">
        <Time of={cause.firstTime} />
      </td>
      <td className="wide">
        <Time of={cause.lastTime} />
      </td>
      <td className="figure">
        <b>{number(cause.openCount)}</b>
      </td>
      <td className="figure wide quiet">{number(cause.totalCount)}</td>
    </tr>
  );
}

function FirstLetter() {
  const token = savedToken() ? `  -H "Authorization: Bearer $DLO_TOKEN" \\\n` : "";
  return (
    <Empty title="No dead letters yet">
      <p>Send the first from a terminal, and it shows up here:</p>
      <pre>{`echo '{"orderId": 7}' | dlo report --queue orders --error 'order 7 has no amount'`}</pre>
      <p>Or over HTTP, as a consumer would:</p>
      <pre>{`curl ${baseUrl}dlo.v1.DeadLetterService/ReportDeadLetter \\\n${token}  --json '{"letter": {"origin": {"queue": "orders"}, "failure": {"text": "no amount"}}}'`}</pre>
    </Empty>
  );
}
