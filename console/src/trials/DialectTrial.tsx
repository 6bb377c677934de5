// What the dialects, or drafts of others, would read from stored letters.
import { api } from "../api/client";
import { usePages } from "../api/pages";
import { sumOf } from "../api/task";
import type { DialectTrial as Trial, TestDialectsResponse } from "../gen/dlo/v1/dialect_service_pb";
import { Reason } from "../gen/dlo/v1/letter_pb";
import { AsOf } from "../inspect/parts";
import { candidatesOf, restsOn } from "../letter/OriginBasis";
import { href } from "../route";
import { headline } from "../search/Letters";
import { counted, number, place, shortId, word } from "../text/format";
import { useRemembered } from "../visit";
import { Field, submit } from "../widgets/forms";
import { Badge, Card, Facts, Time } from "../widgets/layout";
import { ArchivedMonths, More, Status } from "../widgets/states";
import { Caveat } from "../widgets/tasks";

const PAGE = 50;
const EXAMPLE = `dialects:
  own: {when: header.oops, origin: header.oops./from, text: body./why, strip: [oops]}`;

interface Draft {
  query: string;
  config: string;
}

export function DialectTrial({ query }: { query: string }) {
  const [draft, setDraft] = useRemembered<Draft>("draft dialects", { query, config: "" });
  const [tried, setTried] = useRemembered<[Draft, number] | undefined>("tried dialects", undefined);
  return (
    <>
      <Card title="Dialects to try">
        <form className="stack" onSubmit={submit(() => setTried([draft, Date.now()]))}>
          <Field
            label="Dialects"
            rows={5}
            placeholder={EXAMPLE}
            hint="The dialects section of a config, in place of the server's own. Empty tries those. Nothing changes."
            value={draft.config}
            onChange={(config) => setDraft({ ...draft, config })}
          />
          <Field
            label="Letters"
            placeholder={'All, or a query such as  queue:""'}
            value={draft.query}
            onChange={(query) => setDraft({ ...draft, query })}
          />
          <div>
            <button className="primary">Try</button>
          </div>
        </form>
      </Card>
      {tried && <Results draft={tried[0]} round={tried[1]} />}
    </>
  );
}

function Results({ draft, round }: { draft: Draft; round: number }) {
  const list = usePages({
    key: ["dialect trial", String(round)],
    fetch: (pageToken, signal) =>
      api.dialects.testDialects({ ...draft, pageSize: PAGE, pageToken }, { signal }),
    items: (page) => page.trials,
    step: PAGE,
    snapshot: true,
  });
  const trials = list.items;
  const changed = trials.filter(({ changes }) => changes.length > 0).length;
  const reported = trials.filter((trial) => trial.reported).length;
  return (
    <Card title="What they would read" tools={<AsOf of={list.query} />}>
      <Status of={list.query} what="the trial" />
      {list.pages.length > 0 && (
        <p role="status">
          Tried {!list.complete && "the newest "}
          {counted(trials.length, "letter")}, of which {number(changed)} would be read differently.
          {reported > 0 && ` Only drains apply dialects, and ${number(reported)} came by report.`}
        </p>
      )}
      <Misses pages={list.pages} trials={trials} />
      <ul className="readings">
        {trials.map((trial) => (
          <Reading key={trial.letter!.id} of={trial} isOpen={trials.length === 1} />
        ))}
      </ul>
      <More of={list} />
      <ArchivedMonths pages={list.pages} query={draft.query} />
    </Card>
  );
}

/** Dialects that read no letter, and places where they found nothing. */
function Misses({ pages, trials }: { pages: TestDialectsResponse[]; trials: Trial[] }) {
  const { dialects = [], places = [] } = pages[0] ?? {};
  return (
    <>
      {dialects.map((name) => (
        <Caveat key={name} when={!trials.some(({ letter }) => letter?.source?.dialect === name)}>
          The dialect {name} read none of them.
        </Caveat>
      ))}
      {places.map(({ dialect, key, place }, index) => {
        const parts = pages.flatMap((page) => page.places[index] ?? []);
        const meant = parts.find((part) => part.suggestion)?.suggestion;
        const isTried = meant || sumOf(parts, (part) => part.fittingCount);
        return (
          <Caveat key={index} when={isTried && !sumOf(parts, (part) => part.foundCount)}>
            dialects.{dialect}.{key}: none of its letters has <code>{place}</code>.
            {meant && ` Did you mean ${meant}?`}
          </Caveat>
        );
      })}
    </>
  );
}

function Reading({ of, isOpen }: { of: Trial; isOpen: boolean }) {
  const letter = of.letter!;
  const { origin, source, failure } = letter;
  return (
    <li>
      <details open={isOpen}>
        <summary>
          <b>{headline(letter)}</b>
          <span className="meta">
            <span>{source?.dialect || "no dialect"}</span>
            <span>{place(origin)}</span>
            {of.changes.length > 0 && <Badge tone="accent">changes {of.changes.join(", ")}</Badge>}
            {of.replayProblem && <Badge tone="bad">no replay</Badge>}
          </span>
        </summary>
        <Facts
          of={[
            ["Letter", <a href={href.letter(letter.id)}>{shortId(letter.id)}</a>],
            ["Origin rests on", restsOn(letter)],
            ["Candidates", candidatesOf(letter)],
            ["Exchange", origin?.exchange],
            ["Routing key", origin?.routingKey],
            ["Consumer", origin?.consumer],
            ["Reason", word(Reason, failure?.reason ?? 0)],
            ["Type", failure?.type],
            ["Code", failure?.code],
            ["Failed", failure?.time && <Time of={failure.time} exact />],
            ["No replay", of.replayProblem],
            ["A replay changes", of.replayDiff.length > 0 && <pre>{of.replayDiff.join("\n")}</pre>],
          ]}
        />
      </details>
    </li>
  );
}
