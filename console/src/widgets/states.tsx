// What stands in for content: loading, empty and error states.
import type { ReactNode } from "react";
import { errorText } from "../api/cache";
import { href } from "../route";
import { counted } from "../text/format";

export function Loading({ what }: { what: string }) {
  return (
    <div className="skeleton" role="status" aria-label={`Loading ${what}`}>
      <i />
      <i />
      <i />
    </div>
  );
}

export function Empty({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Problem({ error, retry }: { error: unknown; retry?: () => unknown }) {
  if (!error) return null;
  return (
    <div className="notice bad" role="alert">
      <span>{errorText(error)}</span>
      {retry && (
        <button type="button" onClick={() => retry()}>
          Try again
        </button>
      )}
    </div>
  );
}

interface Asked {
  isPending: boolean;
  error: unknown;
  refetch: () => unknown;
}

/** Goes above a query's content, which stays in view when only a refresh has failed. */
export function Status({ of, what }: { of: Asked; what: string }) {
  return of.isPending ? <Loading what={what} /> : <Problem error={of.error} retry={of.refetch} />;
}

interface Paged {
  query: { hasNextPage: boolean };
  following: boolean;
  more: () => void;
  stop: () => void;
}

/** The end of a paged list that is not over. */
export function More({ of, stopped }: { of: Paged; stopped?: string }) {
  if (!of.query.hasNextPage) return null;
  return (
    <div className="more">
      <span role="status">{of.following ? "Searching…" : stopped}</span>
      <button onClick={of.following ? of.stop : of.more}>
        {of.following ? "Stop" : "Load more"}
      </button>
    </div>
  );
}

export function ArchivedMonths({
  pages,
  query,
}: {
  pages: { archivedMonths: string[] }[];
  query: string;
}) {
  const months = [...new Set(pages.flatMap((page) => page.archivedMonths))];
  if (months.length === 0) return null;
  return (
    <p className="notice">
      <span>
        Archived letters of {months.join(", ")} were not searched.{" "}
        <a href={href.archive(query)}>Go to the archive</a>
      </span>
    </p>
  );
}

/** For letters that may match a query about their bodies, which dlo could not decode. */
export function Unknown({ count = 0n }: { count?: bigint }) {
  if (count === 0n) return null;
  return (
    <p className="notice warn">
      <span>
        Left out as unknown: {counted(count, "letter")} that may match, with a body that dlo could
        not decode. <a href={href.letters("is:undecoded")}>Show undecoded letters</a>
      </span>
    </p>
  );
}
