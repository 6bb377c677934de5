// How many messages a query finds and how much money they are, with the server's exact sums.
import { api } from "../api/client";
import { usePages } from "../api/pages";
import type { TotalGroup, TotalsSummary } from "../gen/dlo/v1/totals_service_pb";
import { href, useParam } from "../route";
import { counted, number } from "../text/format";
import { Tick } from "../widgets/forms";
import { Card, Facts, Table } from "../widgets/layout";
import { ArchivedMonths, More, Status, Unknown } from "../widgets/states";
import { Caveat, Scroller } from "../widgets/tasks";
import { AsOf, GroupName, Settings } from "./parts";

const PAGE = 200;
const WORDS = ["broker", "queue", "consumer", "cause", "state", "reason", "hour", "day"];

export function Totals({ query, fields }: { query: string; fields: string[] }) {
  const [byParam, sumParam] = [useParam("by"), useParam("sum")];
  const [every, setEvery] = useParam("every");
  const [[by], [sum]] = [byParam, sumParam];
  const request = { query, by, sum, everyLetter: !!every, pageSize: PAGE };
  const list = usePages({
    key: ["totals", query, by, sum, every],
    fetch: (pageToken, signal) => api.totals.listTotals({ ...request, pageToken }, { signal }),
    items: (page) => page.groups,
    step: PAGE,
    snapshot: true,
  });
  const { summary, countedSoFar = 0n } = list.pages.at(-1) ?? {};
  const noun = every ? "Letters" : "Messages";
  return (
    <Card title="Totals" tools={<AsOf of={list.query} />}>
      <Settings
        action="Add up"
        settings={[
          { label: "Sum of", placeholder: "body./amount", param: sumParam, offers: fields },
          {
            label: "By",
            placeholder: "body./currency",
            param: byParam,
            offers: [...WORDS, ...fields],
          },
        ]}
        again={list.query.refetch}
      >
        <Tick
          label="Count each death of a message"
          checked={!!every}
          onChange={(on) => setEvery(on ? "yes" : "")}
        />
      </Settings>
      <Status of={list.query} what="the totals" />
      {!summary && countedSoFar > 0 && <p>Counted {counted(countedSoFar, "letter")} so far.</p>}
      {summary?.all && (
        <Facts
          className="counts"
          of={[
            [noun, number(summary.all.count)],
            ["Sum", summary.all.sumValue.value],
          ]}
        />
      )}
      {by && list.items.length > 0 && <Groups groups={list.items} noun={noun} hasSum={!!sum} />}
      <More of={list} />
      {summary && <Doubts of={summary} query={query} />}
      <ArchivedMonths pages={list.pages} query={query} />
    </Card>
  );
}

function Groups({ groups, noun, hasSum }: { groups: TotalGroup[]; noun: string; hasSum: boolean }) {
  const sums = hasSum ? ["Sum:figure", "Not in sum:figure wide"] : [];
  return (
    <Scroller label="Groups">
      <Table label="Totals by value" columns={["Value:main", `${noun}:figure`, ...sums]}>
        {groups.map((group, index) => (
          <tr key={index}>
            <td className="main">
              <GroupName of={group} query={group.query} />
            </td>
            <td className="figure">{number(group.count)}</td>
            {hasSum && (
              <>
                <td className="figure">{group.sumValue.value}</td>
                <td className="figure wide">{number(group.count - group.summedCount)}</td>
              </>
            )}
          </tr>
        ))}
      </Table>
    </Scroller>
  );
}

/** What the totals leave out, and what they may count twice. */
function Doubts({ of, query }: { of: TotalsSummary; query: string }) {
  const all = of.all!;
  const unsummed: [bigint, string, string][] = [
    [all.sumMissingCount, of.sumMissingQuery, "without the field"],
    [all.sumNotNumberCount, of.sumNotNumberQuery, "with no number there"],
    [all.sumOutOfRangeCount, of.sumOutOfRangeQuery, "with too long a number"],
    [all.sumUndecodedCount, of.sumUndecodedQuery, "that dlo could not decode"],
  ];
  return (
    <>
      {unsummed.map(([count, theirs, why]) => {
        const letters = counted(count, "letter");
        return (
          <Caveat key={why} when={count}>
            The sum leaves out {theirs ? <a href={href.letters(theirs)}>{letters}</a> : letters}{" "}
            {why}.
          </Caveat>
        );
      })}
      <Caveat when={all.doubtfulCount}>
        The totals include{" "}
        <a href={href.letters(`${query} is:doubtful`.trim())}>
          {counted(all.doubtfulCount, "doubtful letter")}
        </a>
        {of.doubtfulSum && ` with a sum of ${of.doubtfulSum}`}, which may be duplicates.
      </Caveat>
      <Caveat when={of.unlinkedCount}>
        Up to {counted(of.unlinkedCount, "message")} may count twice: a letter between two deaths is
        no longer in the store.
      </Caveat>
      <Caveat when={of.hasTooManyValues}>
        There are too many values, so those of the older letters are all in (other). Narrow the
        query, or export a CSV.
      </Caveat>
      <Unknown count={of.unknownCount} />
      {all.foldedCount > 0 && (
        <p className="quiet">
          A message that died again counts once. Not counted:{" "}
          {counted(all.foldedCount, "earlier letter")}
          {of.foldedOpenCount > 0 && `, ${number(of.foldedOpenCount)} still open`}.
        </p>
      )}
    </>
  );
}
