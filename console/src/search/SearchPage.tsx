// Finds letters by a query, which the URL carries.
import { api } from "../api/client";
import { usePages } from "../api/pages";
import { Inspect } from "../inspect/Inspect";
import { ConfirmButton } from "../replay/ConfirmDialog";
import { ReplayButton } from "../replay/ReplayDialog";
import { TriageButton } from "../replay/TriageDialog";
import { go, withParams } from "../route";
import { counted } from "../text/format";
import { termsOf, withoutStates } from "../text/query";
import { ImportButton } from "../transfer/ImportDialog";
import { ReportButton } from "../transfer/ReportDialog";
import { Choice, Heading } from "../widgets/layout";
import { Unknown } from "../widgets/states";
import { Letters } from "./Letters";
import { QueryBox } from "./QueryBox";
import { Suggestions } from "./Suggestions";
import { useLetters } from "./watch";

const STATES = {
  All: "",
  Open: "state:open",
  Replayed: "state:replayed",
  Discarded: "state:discarded",
};
type Shown = keyof typeof STATES;

/** A split or a total that is open stays so. */
const search = (q: string) => go(withParams({ q }));

export function SearchPage({ query }: { query: string }) {
  const letters = useLetters(query);
  const counting = usePages({
    key: ["count", query],
    fetch: (pageToken, signal) => api.letters.countLetters({ query, pageToken }, { signal }),
    items: (page) => [page.count],
    live: true,
  });
  const count = counted(
    counting.items.reduce((sum, part) => sum + part, 0n),
    "letter",
  );
  const options = Object.keys(STATES) as Shown[];
  const states = termsOf(query)
    .filter((term) => !withoutStates(term))
    .join(" ");
  const shown = options.find((option) => STATES[option] === states);
  const refetch = () => Promise.all([letters.query.refetch(), counting.query.refetch()]);
  const isRefused = !!letters.query.error && !letters.query.data;
  const summary = counting.complete
    ? `${count}, newest first`
    : `At least ${count}${counting.following ? ", still counting…" : ""}`;
  return (
    <>
      <Heading title="Letters" under={counting.query.data ? summary : "Newest first"}>
        {letters.items.length > 0 && (
          <>
            {termsOf(query).includes("is:succeeded") ? (
              <TriageButton kind="unconfirm" query={query} what="all" />
            ) : (
              <ConfirmButton query={query || "queue:*"} what="all" />
            )}
            <TriageButton
              kind={shown === "Discarded" ? "reopen" : "discard"}
              query={query || "state:open"}
              what="all"
            />
            <ReplayButton
              className="primary"
              selection={{ query: query || "state:open" }}
              what="all"
            />
          </>
        )}
      </Heading>
      <QueryBox
        query={query}
        asked={{ error: letters.query.error, refetch }}
        onSearch={(text) => search(text)}
      >
        <Choice
          label="State"
          options={options}
          value={shown}
          onChange={(state) => search(`${withoutStates(query)} ${STATES[state]}`.trim())}
        />
      </QueryBox>
      {!isRefused && (
        <Inspect query={query} letters={letters.items}>
          <ImportButton />
          <ReportButton />
        </Inspect>
      )}
      {letters.complete && letters.items.length === 0 && <Suggestions query={query} />}
      <Unknown count={counting.pages.reduce((sum, page) => sum + page.unknownCount, 0n)} />
      <Letters key={query} list={letters} query={query} />
    </>
  );
}
