// Where a query is typed, completed, and told what is wrong with it.
import { useQuery } from "@tanstack/react-query";
import { useId, useRef, useState, type KeyboardEvent, type ReactNode } from "react";
import { flushSync } from "react-dom";
import { errorText } from "../api/cache";
import { useSeesContent } from "../api/caller";
import { api } from "../api/client";
import { blamedPart } from "../text/query";
import { submit } from "../widgets/forms";
import { Problem } from "../widgets/states";
import { complete, type Suggestion } from "./completion";
import { ZoneNotice } from "./ZoneNotice";

interface Props {
  query: string;
  /** The search that `query` started. */
  asked: { error: unknown; refetch: () => unknown };
  onSearch: (query: string) => void;
  children?: ReactNode;
}

export function QueryBox({ query, asked, onSearch, children }: Props) {
  const id = useId();
  const input = useRef<HTMLInputElement>(null);
  const [draft, setDraft] = useState({ of: query, text: query });
  if (draft.of !== query) setDraft({ of: query, text: query });
  const { text } = draft;
  const [caret, setCaret] = useState(0);
  const [open, setOpen] = useState(false);
  const [active, setActive] = useState(-1);
  const known = useQuery({
    queryKey: ["known causes"],
    queryFn: () => api.letters.listCauses({ pageSize: 1000, limit: 1000 }),
    enabled: open,
    staleTime: 60_000,
  });
  const { replaces, suggestions } = complete(
    text.slice(0, caret),
    known.data?.causes ?? [],
    useSeesContent(),
  );
  const offered = open ? suggestions : [];
  const blamed = asked.error ? blamedPart(query, errorText(asked.error)) : undefined;

  function edit(next: string, at: number) {
    setDraft({ of: query, text: next });
    setCaret(at);
    setActive(-1);
    setOpen(true);
  }

  function accept(suggestion: Suggestion) {
    const start = text.slice(0, caret - replaces) + suggestion.text;
    flushSync(() => edit(start + text.slice(caret), start.length));
    input.current?.setSelectionRange(start.length, start.length);
  }

  function pressed(event: KeyboardEvent) {
    if (event.nativeEvent.isComposing) return;
    const chosen = offered[active];
    if (event.key === "Escape") setOpen(false);
    else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      const next = Math.max(
        -1,
        Math.min(suggestions.length - 1, active + (event.key === "ArrowDown" ? 1 : -1)),
      );
      setOpen(true);
      setActive(next);
      document.getElementById(`${id}-${next}`)?.scrollIntoView({ block: "nearest" });
    } else if (chosen && (event.key === "Enter" || event.key === "Tab")) accept(chosen);
    else return;
    event.preventDefault();
  }

  function search() {
    setOpen(false);
    if (text.trim() === query) asked.refetch();
    else onSearch(text.trim());
  }

  return (
    <>
      <div className="toolbar">
        <form className="query" role="search" onSubmit={submit(search)}>
          <input
            ref={input}
            role="combobox"
            aria-label="Query"
            aria-autocomplete="list"
            aria-expanded={offered.length > 0}
            aria-controls={id}
            aria-activedescendant={offered[active] && `${id}-${active}`}
            aria-invalid={!!blamed}
            placeholder="Filter, such as  queue:orders since:2h  (press /)"
            autoComplete="off"
            autoCapitalize="off"
            spellCheck={false}
            value={text}
            onChange={({ target }) => edit(target.value, target.selectionStart ?? 0)}
            onSelect={({ currentTarget }) => setCaret(currentTarget.selectionStart ?? 0)}
            onClick={() => setOpen(true)}
            onBlur={() => setOpen(false)}
            onKeyDown={pressed}
          />
          <button>Search</button>
          <ul
            id={id}
            role="listbox"
            aria-label="Suggestions"
            hidden={offered.length === 0}
            onMouseDown={(event) => event.preventDefault()}
          >
            {offered.map((suggestion, index) => (
              <li
                key={suggestion.text}
                id={`${id}-${index}`}
                role="option"
                aria-selected={index === active}
                onClick={() => accept(suggestion)}
              >
                <code>{suggestion.text}</code> <span className="quiet">{suggestion.hint}</span>
              </li>
            ))}
          </ul>
        </form>
        {children}
      </div>
      <ZoneNotice query={query} />
      {blamed ? (
        <div className="notice bad" role="alert">
          <div>
            <code>
              {blamed.before}
              <mark>{blamed.term}</mark>
              {blamed.after}
            </code>
            <p>{errorText(asked.error).replace(/^.*? of the query: /, "")}</p>
          </div>
        </div>
      ) : (
        <Problem error={asked.error} retry={asked.refetch} />
      )}
    </>
  );
}
