// Tries the config's rules, or drafts of others, on stored letters.
import { api } from "../api/client";
import { usePages } from "../api/pages";
import { sumOf } from "../api/task";
import type { Rule, RuleTrial as Trial } from "../gen/dlo/v1/watch_service_pb";
import { AsOf } from "../inspect/parts";
import { href } from "../route";
import { counted, number } from "../text/format";
import { useRemembered } from "../visit";
import { Field, submit } from "../widgets/forms";
import { Card, Table } from "../widgets/layout";
import { ArchivedMonths, More, Status, Unknown } from "../widgets/states";
import { Pairs, Scroller, type Pair } from "../widgets/tasks";

const COUNTS = {
  Matches: "matchCount",
  Open: "openCount",
  "Too old": "tooOldCount",
  Shadowed: "shadowedCount",
  Unknown: "unknownCount",
} as const;

interface Draft {
  query: string;
  pairs: Pair[];
}

export function RuleTrial({ rules, query }: { rules: Rule[]; query: string }) {
  const pairs = rules.map(({ name, match }): Pair => [name, match]);
  const first: Draft = { query, pairs: pairs.length > 0 ? pairs : [["draft", ""]] };
  const [draft, setDraft] = useRemembered("draft rules", first);
  const [tried, setTried] = useRemembered<[Draft, number] | undefined>("tried rules", undefined);
  return (
    <>
      <Card title="Rules to try">
        <form className="stack" onSubmit={submit(() => setTried([draft, Date.now()]))}>
          <p className="quiet">
            Nothing changes: edit them freely. A letter counts for the first rule that matches it,
            and is shadowed for any later one.
          </p>
          <Pairs
            noun="Rule"
            columns={["Name", "Match"]}
            pairs={draft.pairs}
            onChange={(pairs) => setDraft({ ...draft, pairs })}
          />
          <Field
            label="Letters"
            placeholder="All, or a query such as  since:1d"
            value={draft.query}
            onChange={(query) => setDraft({ ...draft, query })}
          />
          <div>
            <button className="primary" disabled={draft.pairs.length === 0}>
              Try
            </button>
          </div>
        </form>
      </Card>
      {tried && <Results draft={tried[0]} round={tried[1]} known={rules} />}
    </>
  );
}

function Results({ draft, round, known }: { draft: Draft; round: number; known: Rule[] }) {
  const { query } = draft;
  // A rule of the config keeps its `max_age`.
  const rules = draft.pairs.map(([name, match]) => {
    const { maxAge, undated } = known.find((rule) => rule.name === name) ?? {};
    return { name, match, maxAge, undated };
  });
  const list = usePages({
    key: ["rule trial", String(round)],
    fetch: (pageToken, signal) => api.watch.testRules({ query, rules, pageToken }, { signal }),
    items: (page) => [page.trials],
    snapshot: true,
  });
  const tried = counted(
    sumOf(list.pages, (page) => page.letterCount),
    "letter",
  );
  return (
    <Card title="What they would match" tools={<AsOf of={list.query} />}>
      <Status of={list.query} what="the trial" />
      {list.pages.length > 0 && (
        <>
          <p role="status">{list.complete ? `Tried ${tried}.` : `Tried only ${tried} so far.`}</p>
          <Scroller label="Counts">
            <Table
              label="Letters by rule"
              columns={["Rule", ...Object.keys(COUNTS).map((name) => `${name}:figure`), "Example"]}
            >
              {rules.map(({ name }, index) => (
                <Row key={index} name={name} parts={list.items.map((trials) => trials[index]!)} />
              ))}
            </Table>
          </Scroller>
        </>
      )}
      <More of={list} />
      <Unknown count={sumOf(list.pages, (page) => page.unknownCount)} />
      <ArchivedMonths pages={list.pages} query={query} />
    </Card>
  );
}

function Row({ name, parts }: { name: string; parts: Trial[] }) {
  const example = parts.find((part) => part.exampleId)?.exampleId;
  return (
    <tr>
      <td>
        <b>{name}</b>
      </td>
      {Object.values(COUNTS).map((count) => (
        <td key={count} className="figure">
          {number(sumOf(parts, (part) => part[count]))}
        </td>
      ))}
      <td>{example && <a href={href.letter(example)}>the newest</a>}</td>
    </tr>
  );
}
