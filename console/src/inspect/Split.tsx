// Each cause of a query, split by the values of a field.
import { useMay, useSeesContent } from "../api/caller";
import { api } from "../api/client";
import { usePages } from "../api/pages";
import { href, useParam } from "../route";
import { counted, number } from "../text/format";
import { Tick } from "../widgets/forms";
import { Card, Table } from "../widgets/layout";
import { ArchivedMonths, More, Status, Unknown } from "../widgets/states";
import { Caveat, Scroller } from "../widgets/tasks";
import { AsOf, Bar, GroupName, Settings } from "./parts";

const CAUSES_MAX = 1000;
const WORDS = ["hour", "consumer"];

interface Props {
  query: string;
  /** Offered for the field. */
  fields: string[];
  /** The query is that of one cause. */
  isOneCause?: boolean;
}

export function Split({ query, fields, isOneCause }: Props) {
  const param = useParam("split");
  const [archived, setArchived] = useParam("archived");
  const by = param[0] || "hour";
  const request = { query, by, archive: !!archived, limit: CAUSES_MAX, pageSize: CAUSES_MAX };
  const list = usePages({
    key: ["split", query, by, archived],
    fetch: (pageToken, signal) => api.letters.listCauses({ ...request, pageToken }, { signal }),
    items: (page) => page.splits,
    step: 1,
    snapshot: true,
  });
  const causes = new Map(list.pages.flatMap((page) => page.causes).map((each) => [each.id, each]));
  const { summary, countedSoFar = 0n } = list.pages.at(-1) ?? {};
  const hasArchive = archived || list.pages.some((page) => page.archivedMonths.length > 0);
  const may = useMay();
  const seesContent = useSeesContent();
  const placeholder = seesContent ? "hour, or a field such as header.tenant" : "hour or consumer";
  return (
    <Card title="Split" tools={<AsOf of={list.query} />}>
      <Settings
        action="Split"
        settings={[{ label: "Split by", placeholder, param, offers: [...WORDS, ...fields] }]}
        again={list.query.refetch}
      >
        {hasArchive && may("SearchArchive") && (
          <Tick
            label="Count archived letters too"
            checked={!!archived}
            onChange={(on) => setArchived(on ? "yes" : "")}
          />
        )}
      </Settings>
      <Status of={list.query} what="the split" />
      {!summary && countedSoFar > 0 && <p>Counted {counted(countedSoFar, "letter")} so far.</p>}
      {list.complete && list.items.length === 0 && <p>There are no letters to split.</p>}
      {list.items.length > 0 && (
        <Scroller label="Values">
          <Table
            label={`Letters by ${by}`}
            columns={["Value:main", "Share:wide", "Open:figure", "Total:figure"]}
          >
            {list.items.map((split, index) => {
              const whole = isOneCause ? query : `${query} cause:${split.causeId}`.trim();
              return (
                <tr key={index}>
                  <td className="main">
                    <GroupName of={split} query={split.term && `${whole} ${split.term}`} />
                    {!isOneCause && (
                      <a className="clip quiet" href={href.cause(split.causeId)}>
                        {causes.get(split.causeId)?.title}
                      </a>
                    )}
                  </td>
                  <td className="wide">
                    <Bar share={Number(split.totalCount) / Number(summary?.totalCount)} />
                  </td>
                  <td className="figure">{number(split.openCount)}</td>
                  <td className="figure">{number(split.totalCount)}</td>
                </tr>
              );
            })}
          </Table>
        </Scroller>
      )}
      <More of={list} />
      {summary && (
        <>
          <Caveat when={summary.leftOutCount}>
            Left out: {counted(summary.leftOutCount, "letter")} of smaller causes. Narrow the query.
          </Caveat>
          <Caveat when={summary.unsplitCount}>
            There are more values than a list holds. Left out:{" "}
            {counted(summary.unsplitCount, "letter")}. Narrow the query.
          </Caveat>
          <Unknown count={summary.unknownCount} />
        </>
      )}
      <ArchivedMonths pages={list.pages} query={query} />
    </Card>
  );
}
