// What a query's letters share and others do not, as bars. A finding leads to the narrower query.
import { useQuery } from "@tanstack/react-query";
import { api } from "../api/client";
import {
  ExplainOutcome,
  FindingKind,
  type ExplainedLetters,
  type ExplainFinding,
  type ExplainLettersResponse,
} from "../gen/dlo/v1/explain_service_pb";
import { useParam } from "../route";
import { counted, number } from "../text/format";
import { Card } from "../widgets/layout";
import { ArchivedMonths, Status, Unknown } from "../widgets/states";
import { Caveat, Scroller } from "../widgets/tasks";
import { AsOf, Bar, Settings } from "./parts";

const FINDINGS_MAX = 100;

export function Explain({ query }: { query: string }) {
  const param = useParam("baseline");
  const [baseline] = param;
  const asked = useQuery({
    queryKey: ["explain", query, baseline],
    queryFn: ({ signal }) =>
      api.explain.explainLetters({ query, baseline, limit: FINDINGS_MAX }, { signal }),
    meta: { snapshot: true },
  });
  const answer = asked.data;
  return (
    <Card title="What sets them apart" tools={<AsOf of={asked} />}>
      {/* Of one height, so that the letters below do not move when the answer comes. */}
      <Scroller label="Findings" className="explained stack">
        <Status of={asked} what="the findings" />
        {answer && (
          <>
            <p>{summaryOf(answer, baseline)}</p>
            <LeftOut of={answer} query={query} />
            {answer.findings.length > 0 && (
              <ol className="findings">
                {answer.findings.map((finding) => (
                  <Finding key={finding.term} of={finding} baseline={baseline} />
                ))}
              </ol>
            )}
            {answer.leftOutCount > 0 && (
              <p>And {counted(answer.leftOutCount, "weaker finding")}.</p>
            )}
          </>
        )}
      </Scroller>
      <Settings
        action="Compare"
        settings={[{ label: "Baseline", placeholder: "The other letters of their origins", param }]}
        again={asked.refetch}
      />
    </Card>
  );
}

function lettersText({ sampled, readCount, totalCount }: ExplainedLetters, noun: string) {
  if (!sampled) return counted(readCount, noun);
  const about = Math.max(Number(Number(totalCount).toPrecision(2)), Number(readCount));
  return `a random sample of ${number(readCount)} of about ${counted(about, noun)}`;
}

function summaryOf(
  { outcome, selection, baseline, findings }: ExplainLettersResponse,
  named: string,
) {
  const these = lettersText(selection!, "letter");
  const compared = `Compared ${these} with ${lettersText(baseline!, "other letter")}.`;
  switch (outcome) {
    case ExplainOutcome.NO_LETTERS:
      return selection!.sampled
        ? "No letter in a random sample matches, but others may. Add a queue, a cause or a time."
        : "There are no letters to explain.";
    case ExplainOutcome.NO_BASELINE: {
      const others = named ? "match the baseline" : "have the same origins";
      const uniform = findings.length > 0 ? "This is what is" : "Nothing is";
      return `Too few other letters ${others} to compare with. ${uniform} uniform in ${these}.`;
    }
    case ExplainOutcome.TOO_FEW_LETTERS:
      return `${compared} It takes three letters to tell a pattern from chance.`;
    default:
      return findings.length > 0 ? compared : `${compared} Nothing sets them apart.`;
  }
}

function claimOf({ kind, value }: ExplainFinding) {
  if (kind === FindingKind.MISSING) return "is missing";
  if (kind === FindingKind.PRESENT) return "is present";
  if (kind === FindingKind.TYPE) return `is ${/^[ao]/.test(value) ? "an" : "a"} ${value}`;
  return value ? (
    <>
      is <code>{value}</code>
    </>
  ) : (
    "is empty"
  );
}

/** 0% and 100% are kept for none and for all. */
function Share({ whose, share, tone }: { whose: string; share: number; tone?: string }) {
  const percent = Math.min(
    Math.max(Math.round(100 * share), share > 0 ? 1 : 0),
    share < 1 ? 99 : 100,
  );
  return (
    <span className="measure">
      <Bar share={share} tone={tone} />{" "}
      <span>
        <b>{percent}%</b> of {whose}
      </span>
    </span>
  );
}

function Finding({ of, baseline }: { of: ExplainFinding; baseline: string }) {
  const others = of.baselineShareValue.value;
  const content = (
    <>
      <span className="claim">
        <code>{of.field}</code> {claimOf(of)}
      </span>{" "}
      <span>
        <Share whose="these" share={of.share} />{" "}
        {others !== undefined && <Share whose="the others" share={others} tone="plain" />}
      </span>
    </>
  );
  if (!of.query)
    return (
      <li>
        <div>{content}</div>
      </li>
    );
  const narrower = new URLSearchParams({
    q: of.query,
    view: "Explain",
    ...(baseline && { baseline }),
  });
  return (
    <li>
      <a href={`#/letters?${narrower.toString()}`} title={`Add ${of.term} to the query`}>
        {content}
      </a>
    </li>
  );
}

function LeftOut({ of, query }: { of: ExplainLettersResponse; query: string }) {
  const [these, others] = [of.selection!, of.baseline!];
  const undecoded = these.undecodedCount + others.undecodedCount;
  return (
    <>
      <Caveat when={undecoded}>
        The shares of body fields leave out {counted(undecoded, "letter")} that dlo could not
        decode.
      </Caveat>
      <Caveat when={of.hasMoreFields}>
        The letters have too many fields, so not all were compared.
      </Caveat>
      <Unknown
        count={these.unknownCount > others.unknownCount ? these.unknownCount : others.unknownCount}
      />
      <ArchivedMonths pages={[of]} query={query} />
    </>
  );
}
