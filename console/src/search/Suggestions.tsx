// For a query that found nothing: the keys, ids and mentions that the server says would find it.
import { useQuery } from "@tanstack/react-query";
import { useMay } from "../api/caller";
import { api } from "../api/client";
import { href } from "../route";

export function Suggestions({ query, archive }: { query: string; archive?: boolean }) {
  const asked = useQuery({
    queryKey: ["suggestions", query, archive],
    queryFn: ({ signal }) => api.letters.suggestQueries({ query, archive }, { signal }),
    enabled: useMay()("SuggestQueries") && !!query,
    meta: { snapshot: true },
  });
  const suggestions = asked.data?.suggestions ?? [];
  if (suggestions.length === 0) return null;
  return (
    <div className="notice" role="status">
      <div>
        <p>A word searches only the failure. Try:</p>
        <ul className="suggestions">
          {suggestions.map(({ query, found }) => (
            <li key={query}>
              <a href={archive ? href.archive(query) : href.letters(query)}>
                <code>{query}</code>
              </a>
              {!found && <span className="quiet"> (may find nothing)</span>}
            </li>
          ))}
        </ul>
      </div>
    </div>
  );
}
