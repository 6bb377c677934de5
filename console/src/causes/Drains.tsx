// The health of every drain.
import { useQuery } from "@tanstack/react-query";
import { REFRESH_MS } from "../api/cache";
import { api } from "../api/client";
import { DrainState, type Drain } from "../gen/dlo/v1/status_service_pb";
import { counted, number, place, word } from "../text/format";
import { Badge, Card, Time } from "../widgets/layout";
import { Status } from "../widgets/states";

function troubles(drain: Drain) {
  return [
    drain.state !== DrainState.RUNNING && drain.lastError,
    drain.otherConsumers > 0 &&
      `Shared with ${counted(drain.otherConsumers, "other consumer")}, whose letters dlo never sees.`,
    drain.onlyExpired && "All that it stored had expired: this may be a delay queue's live work.",
    ...drain.warnings,
  ].filter(Boolean);
}

export function Drains() {
  const drains = useQuery({
    queryKey: ["drains"],
    queryFn: async () => (await api.status.listDrains({})).drains.sort((a, b) => b.state - a.state),
    refetchInterval: REFRESH_MS,
  });
  return (
    <Card title="Drains">
      <Status of={drains} what="drains" />
      {drains.data?.length === 0 && (
        <p className="quiet">
          None is configured. Name a dead-letter queue under a broker's <code>drain</code> in the
          config, and dlo stores what arrives there.
        </p>
      )}
      {!!drains.data?.length && (
        <ul className="drains" tabIndex={0} aria-label="Drains, worst first">
          {drains.data.map((drain) => (
            <li key={place(drain)}>
              <div className="spread">
                <b>{place(drain)}</b>
                <Badge tone={drain.state === DrainState.RUNNING ? "good" : "bad"}>
                  {word(DrainState, drain.state)}
                </Badge>
              </div>
              <div className="meta">
                <span>{number(drain.storedCount)} stored</span>
                {drain.backlogValue.case && <span>{number(drain.backlogValue.value)} waiting</span>}
                {drain.lastLetterTime && (
                  <span>
                    last <Time of={drain.lastLetterTime} />
                  </span>
                )}
              </div>
              {troubles(drain).map((text, index) => (
                <p key={index} className="trouble">
                  {text}
                </p>
              ))}
            </li>
          ))}
        </ul>
      )}
    </Card>
  );
}
