// Every drain: the broken ones first, each with the reason.
import type { Drain } from "../gen/dlo/v1/status_service_pb";
import { useChoice, useParam } from "../route";
import { counted, number, place } from "../text/format";
import { useRemembered } from "../visit";
import { Field } from "../widgets/forms";
import { Choice, Heading, Table, Time } from "../widgets/layout";
import { Empty, HasLeft, News, Status } from "../widgets/states";
import { useSteadyRows } from "../widgets/steadyRows";
import {
  DrainBadge,
  hasWarning,
  HowToDrain,
  isBroken,
  summary,
  troubles,
  Troubles,
  useDrains,
} from "./health";

const ROWS = 100;
const HEALTH = { All: () => true, Broken: isBroken, "With a warning": hasWarning };

function mentions(drain: Drain, filter: string) {
  const text = [place(drain), ...troubles(drain)].join(" ").toLowerCase();
  return filter
    .toLowerCase()
    .split(" ")
    .every((word) => text.includes(word));
}

export function DrainsPage() {
  const found = useDrains();
  const [filter, setFilter] = useParam("q");
  const health = useChoice("health", HEALTH);
  const list = `${health.value} ${filter}`;
  const [rows, setRows] = useRemembered(`rows ${list}`, ROWS);
  const all = found.data ?? [];
  const drains = all.filter((drain) => HEALTH[health.value](drain) && mentions(drain, filter));
  const steady = useSteadyRows(list, drains, place, rows);
  return (
    <>
      <Heading
        title="Drains"
        under={all.length > 0 ? summary(all) : "The dead-letter queues that dlo empties"}
      />
      <Status of={found} what="drains" />
      {found.data?.length === 0 && (
        <Empty title="No drains">
          <HowToDrain />
        </Empty>
      )}
      {all.length > 0 && (
        <div className="toolbar" role="search">
          <Field
            label="Filter"
            placeholder="broker, queue or reason"
            value={filter}
            onChange={setFilter}
          />
          <Choice label="Health" {...health} />
        </div>
      )}
      {all.length > 0 && steady.rows.length === 0 && <Empty title="No drain matches" />}
      <News of={steady} />
      {steady.rows.length > 0 && (
        <Table
          label="Drains"
          columns={[
            "Drain",
            "State",
            "Waiting:figure wide",
            "Stored:figure wide",
            "Last letter:figure wide",
          ]}
        >
          {steady.rows.map((drain) => (
            <tr key={place(drain)}>
              <td className="main">
                <b>{place(drain)}</b>
                <Troubles drain={drain} />
              </td>
              {steady.hasLeft(drain) ? <HasLeft columns={4} /> : <Figures drain={drain} />}
            </tr>
          ))}
        </Table>
      )}
      {drains.length > rows && (
        <div className="more">
          <span role="status">
            {number(rows)} of {counted(drains.length, "drain")}
          </span>
          <button onClick={() => setRows(rows + ROWS)}>Load more</button>
        </div>
      )}
    </>
  );
}

function Figures({ drain }: { drain: Drain }) {
  return (
    <>
      <td>
        <div className="badges">
          <DrainBadge drain={drain} />
          {isBroken(drain) && drain.stateTime && (
            <small className="quiet">
              since <Time of={drain.stateTime} />
            </small>
          )}
        </div>
      </td>
      <td className="figure wide">
        {drain.backlogValue.case ? number(drain.backlogValue.value) : "–"}
      </td>
      <td className="figure wide">{number(drain.storedCount)}</td>
      <td className="figure wide">
        <Time of={drain.lastLetterTime} />
      </td>
    </>
  );
}
