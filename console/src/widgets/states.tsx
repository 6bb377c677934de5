// What stands in for content: loading, empty and error states.
import type { MouseEvent, ReactNode } from "react";
import { errorText, isUnanswered } from "../api/cache";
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

export function Problem({
  error,
  retry,
  reword = (text) => text,
}: {
  error: unknown;
  retry?: () => unknown;
  reword?: (text: string) => string;
}) {
  if (!error) return null;
  return (
    <div className="notice bad" role="alert">
      <span>{reword(errorText(error))}</span>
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
  data?: unknown;
  error: unknown;
  refetch: () => unknown;
}

/** A refresh without an answer is left to `Freshness`, which says so once and moves nothing. */
export const errorToShow = ({ data, error }: Pick<Asked, "data" | "error">) =>
  data && isUnanswered(error) ? null : error;

/** Goes above a query's content, which stays in view when only a refresh has failed. */
export function Status({ of, what }: { of: Asked; what: string }) {
  if (of.isPending) return <Loading what={what} />;
  return <Problem error={errorToShow(of)} retry={of.refetch} />;
}

interface Paged {
  query: { hasNextPage: boolean; error: unknown };
  following: boolean;
  /** More was asked for, and did not come. */
  failed: boolean;
  more: () => void;
  stop: () => void;
}

/** The end of a paged list that is not over. */
export function More({ of, stopped }: { of: Paged; stopped?: string }) {
  if (!of.query.hasNextPage) return null;
  const resting = of.failed ? `Could not load more: ${errorText(of.query.error)}` : stopped;
  return (
    <div className="more">
      <span role="status">{of.following ? "Searching…" : resting}</span>
      <button onClick={of.following ? of.stop : of.more}>
        {of.following ? "Stop" : "Load more"}
      </button>
    </div>
  );
}

interface HeldBack {
  /** Rows that the list does not show yet. */
  count: number;
  mayBeMore?: boolean;
  /** Some of the rows that it shows would move or go. */
  isOutdated: boolean;
  show: () => void;
}

/** Goes right above a list, and offers what it holds back. It takes no room, so nothing moves. */
export function News({ of, noun }: { of: HeldBack; noun?: string }) {
  function show({ currentTarget }: MouseEvent) {
    const place = currentTarget.parentElement!;
    place.focus({ preventScroll: true });
    const top = place.nextElementSibling?.getBoundingClientRect().top ?? 0;
    if (top < 0) scrollBy(0, top);
    of.show();
  }
  const news = `${of.mayBeMore ? "At least " : ""}${counted(of.count, `new ${noun}`)}`;
  return (
    <div className="news" aria-live="polite" tabIndex={-1}>
      {(of.count > 0 || of.isOutdated) && (
        <button className="primary" onClick={show}>
          {noun && of.count > 0 ? news : "Update the list"}
        </button>
      )}
    </div>
  );
}

/** In place of the cells of a row that is held in place, and whose values are no longer known. */
export function HasLeft({ columns }: { columns: number }) {
  return (
    <td colSpan={columns} className="figure quiet has-left">
      left this list
    </td>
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
