// Pages show local time and a query reads a bare time as UTC, so this says when the two differ.
import { zone } from "../text/format";
import { termsOf } from "../text/query";

const WITHOUT_ZONE = /^-?(?:received-)?(?:since|until):"?(\d{4}-\d\d-\d\d(?:[T ][\d:.]+)?)"?$/i;

export function ZoneNotice({ query }: { query: string }) {
  const time = termsOf(query)
    .map((term) => WITHOUT_ZONE.exec(term)?.[1])
    .find(Boolean);
  const [day, clock = "00:00:00"] = time?.split(/[T ]/i) ?? [];
  const local = new Date(`${day}T${clock}`);
  if (!local.getTimezoneOffset()) return null;
  return (
    <p className="notice">
      <span>
        <code>{time}</code> has no zone, so it is read as UTC. For your own time, write{" "}
        <code>{`${day}T${clock}${zone(local)}`}</code>.
      </span>
    </p>
  );
}
