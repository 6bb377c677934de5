// The first page: what is failing, how much, and since when.
import { useContext } from "react";
import { Caller } from "../api/caller";
import { DrainsCard } from "../drains/DrainsCard";
import { CauseOrder } from "../gen/dlo/v1/dead_letter_service_pb";
import { Reason, type Cause } from "../gen/dlo/v1/letter_pb";
import { ReplayButton } from "../replay/ReplayDialog";
import { baseUrl, go, href, useChoice, withParams } from "../route";
import { QueryBox } from "../search/QueryBox";
import { counted, number, place, word } from "../text/format";
import { Choice, Heading, Table, Time } from "../widgets/layout";
import {
  ArchivedMonths,
  Empty,
  errorToShow,
  HasLeft,
  Loading,
  More,
  News,
  Unknown,
} from "../widgets/states";
import { FailureChart, Sparkline } from "./charts";
import { useCauses } from "./list";
import { Marks } from "./Marks";
import { PERIODS, useTrends } from "./trends";

const ORDERS = {
  "Most open": CauseOrder.UNSPECIFIED,
  "Last seen": CauseOrder.LAST_SEEN,
  Newest: CauseOrder.NEWEST,
};

export function CausesPage({ query }: { query: string }) {
  const { value: period, onChange: setPeriod } = useChoice("period", PERIODS);
  const order = useChoice("order", ORDERS);
  const { list, steady, summary, countedSoFar, paging } = useCauses(query, ORDERS[order.value]);
  const shown = steady.rows;
  // The rows come first: drawing the chart would hold them up.
  const trends = useTrends(period, list.query.isPending ? undefined : shown);
  const none = list.complete && shown.length === 0;
  const atLeast = summary?.hasMoreCauses ? "at least " : "";
  const sums = summary
    ? `${counted(summary.openCount, "open letter")} in ${atLeast}${counted(summary.openCauseCount, "cause")}`
    : `${counted(countedSoFar, "letter")} counted so far`;

  return (
    <>
      <Heading
        title="Causes"
        under={list.pages.length > 0 ? sums : "Letters, grouped by the bug that made them"}
      />
      {none && !query && <FirstLetter />}
      <div className="columns">
        <FailureChart trends={trends} period={period} onPeriod={setPeriod} />
        <DrainsCard />
      </div>
      <QueryBox
        query={query}
        asked={{ error: errorToShow(list.query), refetch: list.query.refetch }}
        onSearch={(q) => go(withParams({ q }))}
      >
        <Choice label="Order" {...order} />
      </QueryBox>
      <ArchivedMonths pages={list.pages} query={query} />
      <Unknown count={summary?.unknownCount} />
      {list.query.isPending && shown.length === 0 && <Loading what="causes" />}
      {none && query && (
        <Empty title="No cause matches">
          <p>Try fewer terms, or a longer time.</p>
        </Empty>
      )}
      <News of={steady} noun="cause" />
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
              hasLeft={steady.hasLeft(cause)}
              counts={trends.data?.causes.find(({ causeId }) => causeId === cause.id)?.counts}
            />
          ))}
        </Table>
      )}
      <More
        of={paging}
        stopped={
          summary
            ? `${number(shown.length)} of ${atLeast}${counted(summary.causeCount, "cause")}`
            : "Stopped, so causes are missing."
        }
      />
    </>
  );
}

interface RowProps {
  cause: Cause;
  query: string;
  hasLeft: boolean;
  counts?: bigint[];
}

function Row({ cause, query, hasLeft, counts }: RowProps) {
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
      {hasLeft ? <HasLeft columns={5} /> : <Figures cause={cause} counts={counts} />}
    </tr>
  );
}

function Figures({ cause, counts }: Pick<RowProps, "cause" | "counts">) {
  return (
    <>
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
    </>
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
