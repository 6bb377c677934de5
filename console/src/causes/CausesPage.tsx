// The first page: what is failing, how much, and since when.
import type { Timestamp } from "@bufbuild/protobuf/wkt";
import { useContext, useState } from "react";
import { Caller } from "../api/caller";
import { api } from "../api/client";
import { usePages } from "../api/pages";
import { Reason, type Cause } from "../gen/dlo/v1/letter_pb";
import { ReplayButton } from "../replay/ReplayDialog";
import { baseUrl, go, href } from "../route";
import { QueryBox } from "../search/QueryBox";
import { counted, number, place, word } from "../text/format";
import { Choice, Heading, Table, Time } from "../widgets/layout";
import { ArchivedMonths, Empty, Loading, More, Unknown } from "../widgets/states";
import { FailureChart, Sparkline } from "./charts";
import { Drains } from "./Drains";
import { Marks } from "./Marks";
import { useTrends, type Period } from "./trends";

const ROWS = 50;
const LIMIT = 100_000;

const seconds = (time?: Timestamp) => Number(time?.seconds ?? 0);

const ORDERS = {
  "Most open": (a: Cause, b: Cause) => Number(b.openCount - a.openCount),
  "Last seen": (a: Cause, b: Cause) => seconds(b.lastTime) - seconds(a.lastTime),
  Newest: (a: Cause, b: Cause) => seconds(b.firstTime) - seconds(a.firstTime),
};
type Order = keyof typeof ORDERS;

export function CausesPage({ query }: { query: string }) {
  const [period, setPeriod] = useState<Period>("24h");
  const [order, setOrder] = useState<Order>("Most open");
  const [rows, setRows] = useState(ROWS);
  const list = usePages({
    key: ["causes", query],
    fetch: (pageToken, signal) =>
      api.letters.listCauses({ query, pageSize: 1000, limit: LIMIT, pageToken }, { signal }),
    items: (page) => page.causes,
    live: true,
  });
  const causes = [...list.items].sort(ORDERS[order]);
  const shown = causes.slice(0, rows);
  const trends = useTrends(period, shown);
  const { summary, countedSoFar } = list.pages[list.pages.length - 1] ?? {};
  const none = list.complete && causes.length === 0;
  const sums = summary
    ? `${counted(summary.openCount, "open letter")} in ${summary.hasMoreCauses ? "at least " : ""}${counted(summary.openCauseCount, "cause")}`
    : `${counted(countedSoFar ?? 0, "letter")} counted so far`;

  return (
    <>
      <Heading
        title="Causes"
        under={list.query.data ? sums : "Letters, grouped by the bug that made them"}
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
      <Unknown count={summary?.unknownCount} />
      {summary && summary.leftOutCount > 0 && (
        <p className="notice">
          Only {counted(summary.listedCauseCount, "cause")} are listed. That leaves out{" "}
          {counted(summary.leftOutCount, "letter")}, {number(summary.leftOutOpenCount)} of them
          open. Narrow the query.
        </p>
      )}
      {list.query.isPending && <Loading what="causes" />}
      {none && query && (
        <Empty title="No cause matches">
          <p>Try fewer terms, or a longer time.</p>
        </Empty>
      )}
      <More of={list} stopped="Stopped, so causes are missing." />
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
  const token = useContext(Caller)?.hasToken ? `  -H "Authorization: Bearer $DLO_TOKEN" \\\n` : "";
  return (
    <Empty title="No dead letters yet">
      <p>Send the first from a terminal, and it shows up here:</p>
      <pre>{`echo '{"orderId": 7}' | dlo report --queue orders --error 'order 7 has no amount'`}</pre>
      <p>Or over HTTP, as a consumer would:</p>
      <pre>{`curl ${baseUrl}dlo.v1.DeadLetterService/ReportDeadLetter \\\n${token}  --json '{"letter": {"origin": {"queue": "orders"}, "failure": {"text": "no amount"}}}'`}</pre>
    </Empty>
  );
}
