// The rules of the config, and what each has done.
import { useQuery } from "@tanstack/react-query";
import { REFRESH_MS } from "../api/cache";
import { useMay } from "../api/caller";
import { api } from "../api/client";
import { RuleAction, type Rule } from "../gen/dlo/v1/watch_service_pb";
import { href, useChoice } from "../route";
import { counted, number, word } from "../text/format";
import { DialectTrial } from "../trials/DialectTrial";
import { RuleTrial } from "../trials/RuleTrial";
import { Badge, Card, Choice, Facts, Heading, Time } from "../widgets/layout";
import { Empty, Status } from "../widgets/states";

const EXAMPLE = `rules:
  - name: gateway-timeouts
    match: "queue:payments timeout"
    replay: {after: 1s, backoff: 2, attempts: 3, max_age: 1h}`;

const VIEWS = { "In force": "ListRules", "Try rules": "TestRules", "Try dialects": "TestDialects" };

export function RulesPage({ query }: { query: string }) {
  const may = useMay();
  const choice = useChoice("view", VIEWS);
  const options = choice.options.filter((each) => may(VIEWS[each]));
  const view = options.includes(choice.value) ? choice.value : "In force";
  const found = useQuery({
    queryKey: ["rules"],
    queryFn: () => api.watch.listRules({}),
    refetchInterval: REFRESH_MS,
  });
  return (
    <>
      <Heading
        title="Rules"
        under="They act on letters as they arrive. The first that matches wins."
      >
        {options.length > 1 && <Choice label="View" {...choice} options={options} />}
      </Heading>
      <Status of={found} what="rules" />
      {view === "Try rules" && found.data && <RuleTrial rules={found.data.rules} query={query} />}
      {view === "Try dialects" && <DialectTrial query={query} />}
      {view === "In force" && found.data?.rules.length === 0 && (
        <Empty title="No rules">
          <p>A rule in the config retries or discards letters by itself:</p>
          <pre>{EXAMPLE}</pre>
        </Empty>
      )}
      {view === "In force" &&
        found.data?.rules.map((rule) => <RuleCard key={rule.name} rule={rule} />)}
    </>
  );
}

function RuleCard({ rule }: { rule: Rule }) {
  return (
    <Card title={rule.name} tools={<Badge tone="accent">{word(RuleAction, rule.action)}</Badge>}>
      <Facts
        className="counts"
        of={[
          ["Done", number(rule.doneCount)],
          ["Waiting", number(rule.waitingCount)],
          ["Out of attempts", number(rule.exhaustedCount)],
          ["Too old", number(rule.tooOldCount)],
          ["Unsendable", number(rule.unsendableCount)],
        ]}
      />
      <Facts
        of={[
          ["Matches", rule.match && <a href={href.letters(rule.match)}>{rule.match}</a>],
          ["Does", rule.summary],
          ["Last acted", rule.lastTime && <Time of={rule.lastTime} />],
          [
            "Jobs",
            rule.lastJobId && (
              <a href={href.job(rule.lastJobId)}>the latest of {counted(rule.jobCount, "job")}</a>
            ),
          ],
          ["Last error", rule.lastError],
        ]}
      />
    </Card>
  );
}
