// Writing queries. Only the server parses them.
const TERM = /(?:["“”](?:\\.|[^"“”\\])*["“”]?|[^\s"“”])+/g;

/** In quotes wherever it could be read as more than text, such as >5, 1..5 or 2.*. */
export const quoted = (value: string) =>
  /^(?!.*\.\.)[\w.@/-]+$/.test(value) ? value : `"${value.replace(/["\\]/g, "\\$&")}"`;

export const termsOf = (query: string): string[] => query.match(TERM) ?? [];

export const withoutStates = (query: string) =>
  termsOf(query)
    .filter((term) => !/^-?state:/i.test(term))
    .join(" ");

/** As many ids as fit well within the length of a query. */
export const IDS_PER_QUERY = 100;

export const idQuery = (ids: string[]) => `id:${ids.join(",")}`;

/** The part of a query that the server's error points at. */
export function blamedPart(query: string, error: string) {
  const column = /at column (\d+) of the query/.exec(error)?.[1];
  if (!column) return undefined;
  const before = [...query].slice(0, Number(column) - 1).join("");
  const term = termsOf(query.slice(before.length))[0] ?? "";
  return { before, term, after: query.slice(before.length + term.length) };
}
