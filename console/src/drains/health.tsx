// The drains, worst first, and what is wrong with each.
import { useQuery } from "@tanstack/react-query";
import { paced } from "../api/cache";
import { api } from "../api/client";
import { DrainState, type Drain } from "../gen/dlo/v1/status_service_pb";
import { counted, number, word } from "../text/format";
import { Badge } from "../widgets/layout";

export const isBroken = (drain: Drain) => drain.state !== DrainState.RUNNING;

function whyBroken({ state, stateTime, lastError }: Drain) {
  if (state !== DrainState.STOPPED) return lastError;
  return stateTime ? "The dlo that ran it was stopped." : "No dlo has run it yet.";
}

export function troubles(drain: Drain) {
  return [
    isBroken(drain) && whyBroken(drain),
    drain.otherConsumers > 0 &&
      `Shared with ${counted(drain.otherConsumers, "other consumer")}, whose letters dlo never sees.`,
    drain.onlyExpired && "All that it stored had expired: this may be a delay queue's live work.",
    drain.unknownOriginCount > 0 &&
      `${counted(drain.unknownOriginCount, "letter")} did not say where they failed.`,
    ...drain.warnings,
  ].filter((text) => typeof text === "string" && text !== "") as string[];
}

export const hasWarning = (drain: Drain) => !isBroken(drain) && troubles(drain).length > 0;

/** The API has the states from best to worst. Equals stay in the order of the config. */
const worstFirst = (a: Drain, b: Drain) =>
  b.state - a.state || Number(hasWarning(b)) - Number(hasWarning(a));

export const useDrains = () =>
  useQuery({
    queryKey: ["drains"],
    queryFn: async ({ signal }) =>
      (await api.status.listDrains({}, { signal })).drains.sort(worstFirst),
    refetchInterval: paced,
  });

export function summary(drains: Drain[]) {
  const [broken, warned] = [drains.filter(isBroken).length, drains.filter(hasWarning).length];
  return [
    counted(drains.length, "drain"),
    broken > 0 ? `${number(broken)} broken` : "none broken",
    ...(warned > 0 ? [`${number(warned)} with a warning`] : []),
  ].join(", ");
}

export function DrainBadge({ drain }: { drain: Drain }) {
  const tone = isBroken(drain) ? "bad" : hasWarning(drain) ? "warn" : "good";
  return <Badge tone={tone}>{word(DrainState, drain.state)}</Badge>;
}

export function Troubles({ drain }: { drain: Drain }) {
  return troubles(drain).map((text, index) => (
    <p key={index} className="trouble">
      {text}
    </p>
  ));
}

export function HowToDrain() {
  return (
    <p className="quiet">
      None is configured. Name a dead-letter queue under a broker's <code>drain</code> in the
      config, and dlo stores what arrives there.
    </p>
  );
}
