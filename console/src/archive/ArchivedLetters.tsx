// A search of the archive, and what can be done with its letters.
import { api } from "../api/client";
import { eachPage, usePages } from "../api/pages";
import { sumOf, useTask } from "../api/task";
import { go, href } from "../route";
import { LETTER_COLUMNS, LetterCells } from "../search/Letters";
import { QueryBox } from "../search/QueryBox";
import { Suggestions } from "../search/Suggestions";
import { counted } from "../text/format";
import { Table } from "../widgets/layout";
import { Empty, Loading, More, Problem, Unknown } from "../widgets/states";
import { EraseButton } from "./EraseDialog";
import { RestoreButton } from "./RestoreDialog";

const PAGE = 50;

/** `version` changes with the archive's files. */
export function ArchivedLetters({ query, version }: { query: string; version: string }) {
  const letters = usePages({
    key: ["archived letters", query, version],
    fetch: (pageToken, signal) =>
      api.archive.searchArchive({ query, pageSize: PAGE, pageToken }, { signal }),
    items: (page) => page.letters,
    step: PAGE,
    snapshot: true,
  });
  const shown = letters.items.length;
  return (
    <>
      <QueryBox query={query} asked={letters.query} onSearch={(text) => go(href.archive(text))} />
      {letters.query.isPending && <Loading what="archived letters" />}
      <Unknown count={sumOf(letters.pages, (page) => page.unknownCount)} />
      {letters.complete && shown === 0 && (
        <>
          <Suggestions query={query} archive />
          <Empty title="No archived letter matches" />
        </>
      )}
      {shown > 0 && (
        <>
          <div className="tools">
            {letters.complete ? (
              <span className="quiet">{counted(shown, "archived letter")}, oldest first</span>
            ) : (
              <Count key={`${version} ${query}`} query={query} />
            )}
            <div className="actions" key={query}>
              <EraseButton query={query} />
              <RestoreButton query={query || "queue:*"} />
            </div>
          </div>
          <Table label="Archived letters" columns={LETTER_COLUMNS}>
            {letters.items.map((letter) => (
              <tr key={letter.id}>
                <LetterCells letter={letter} />
              </tr>
            ))}
          </Table>
        </>
      )}
      <More of={letters} />
    </>
  );
}

/** It reads the files, so it waits to be asked. */
function Count({ query }: { query: string }) {
  const task = useTask<{ count: number }>(async ({ report, signal }) => {
    const sum = { count: 0 };
    for await (const page of eachPage((pageToken) =>
      api.archive.searchArchive({ query, pageSize: 1000, pageToken }, { signal }),
    )) {
      sum.count += page.letters.length;
      report(sum);
    }
    return sum;
  });
  const count = counted(task.soFar?.count ?? 0, "archived letter");
  return (
    <div className="actions">
      <button aria-disabled={task.isRunning} onClick={task.start}>
        Count
      </button>
      <span className="quiet" role="status">
        {task.isRunning ? `At least ${count}, still counting…` : task.result && count}
      </span>
      <Problem error={task.error} />
    </div>
  );
}
