// The worst few drains, for the first page.
import { href } from "../route";
import { number, place } from "../text/format";
import { Card, Time } from "../widgets/layout";
import { Status } from "../widgets/states";
import { DrainBadge, HowToDrain, summary, Troubles, useDrains } from "./health";

const SHOWN = 5;

export function DrainsCard() {
  const found = useDrains();
  const drains = found.data ?? [];
  return (
    <Card title="Drains">
      <Status of={found} what="drains" />
      {found.data?.length === 0 && <HowToDrain />}
      {drains.length > 0 && (
        <a className="clip" href={href.drains()}>
          {summary(drains)}
        </a>
      )}
      {drains.length > 0 && (
        <ul className="drains" tabIndex={0} aria-label="The worst drains">
          {drains.slice(0, SHOWN).map((drain) => (
            <li key={place(drain)}>
              <div className="spread">
                <b>{place(drain)}</b>
                <DrainBadge drain={drain} />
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
              <Troubles drain={drain} />
            </li>
          ))}
        </ul>
      )}
    </Card>
  );
}
