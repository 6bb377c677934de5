// Says for every page how old it is, and when dlo has stopped answering.
import { timestampFromDate } from "@bufbuild/protobuf/wkt";
import type { ReactNode } from "react";
import { errorText, oldestAnswerMs, refresh, REFRESH_MS } from "../api/cache";
import { useContact } from "../api/contact";
import { duration } from "../text/format";
import { useClock } from "./clock";
import { Time } from "./layout";

const CURRENT_MS = 3 * REFRESH_MS;

export function Freshness() {
  const { error, problem, lastAnswer } = useContact();
  const age = useClock((nowMs) => {
    const ageMs = nowMs - oldestAnswerMs();
    return ageMs > CURRENT_MS ? `Up to ${duration(ageMs / 1000)} old` : undefined;
  });
  const since = timestampFromDate(lastAnswer);
  return (
    <div className={`freshness ${error ? "bad" : age ? "warn" : "good"}`}>
      <div>
        <span>{age ?? (error ? "Not live" : "Live")}</span>
      </div>
      <button onClick={refresh}>Refresh</button>
      {error && (
        <Outage>
          <b>{errorText(error)}</b> Nothing new since <Time of={since} exact />. This page catches
          up by itself.
        </Outage>
      )}
      {!error && problem !== undefined && (
        <Outage>
          <b>dlo is not ready:</b> {problem}
        </Outage>
      )}
    </div>
  );
}

const raise = (element: HTMLElement | null) => element?.showPopover();

/** A popover, so that it moves nothing and shows above an open dialog. */
function Outage({ children }: { children: ReactNode }) {
  return (
    <p ref={raise} popover="manual" className="outage" role="alert">
      {children}
    </p>
  );
}
