// The archived months, and a search of their letters.
import { useQuery } from "@tanstack/react-query";
import { REFRESH_MS } from "../api/cache";
import { useMay } from "../api/caller";
import { api } from "../api/client";
import { usePages } from "../api/pages";
import { RunState, type ArchiveRun } from "../gen/dlo/v1/archive_service_pb";
import { go, href } from "../route";
import { LETTER_COLUMNS, LetterCells } from "../search/Letters";
import { QueryBox } from "../search/QueryBox";
import { counted, number, size, word } from "../text/format";
import { Heading, Table, Time } from "../widgets/layout";
import { Empty, Loading, More, Status } from "../widgets/states";

const PAGE = 50;

export function ArchivePage({ query }: { query: string }) {
  const may = useMay();
  const found = useQuery({
    queryKey: ["archive"],
    queryFn: () => api.archive.listArchivedMonths({}),
    refetchInterval: REFRESH_MS,
  });
  const { months = [], configured, lastRun, withoutCounts } = found.data ?? {};
  return (
    <>
      <Heading title="Archive" under="Handled letters, moved to cold storage by month" />
      <Status of={found} what="the archive" />
      {lastRun && <LastRun run={lastRun} />}
      {found.data &&
        months.length === 0 &&
        (configured ? (
          <Empty title="Nothing is archived yet">
            <p>Letters move here once they are handled and old enough.</p>
          </Empty>
        ) : (
          <Empty title="No archive is configured">
            <p>Letters stay in the store until the config names one:</p>
            <pre>{'archive: {url: "s3://bucket/dlo", after: 30d}'}</pre>
          </Empty>
        ))}
      {months.length > 0 && withoutCounts && (
        <p>
          Archived: {months.map(({ month }) => month).join(", ")}. The files are shared between
          teams, so their counts are not shown.
        </p>
      )}
      {months.length > 0 && !withoutCounts && (
        <Table
          label="Archived months"
          columns={[
            "Month:main",
            "Letters:figure",
            "Files:figure wide",
            "Size:figure",
            "Changed:figure wide",
          ]}
        >
          {months.toReversed().map((month) => (
            <tr key={month.month}>
              <td>
                <b>{month.month}</b>
              </td>
              <td className="figure">{number(month.letterCount)}</td>
              <td className="figure wide">{number(month.fileCount)}</td>
              <td className="figure">{size(month.size)}</td>
              <td className="figure wide">
                <Time of={month.updateTime} />
              </td>
            </tr>
          ))}
        </Table>
      )}
      {months.length > 0 && may("SearchArchive") && <Search query={query} />}
    </>
  );
}

function LastRun({ run }: { run: ArchiveRun }) {
  return (
    <p className={run.error ? "notice bad" : "notice"}>
      <span>
        The latest run (<Time of={run.createTime} />, {word(RunState, run.state)}) moved{" "}
        {number(run.moved)} of {counted(run.total, "letter")}. {run.error}
      </span>
    </p>
  );
}

function Search({ query }: { query: string }) {
  const letters = usePages({
    key: ["archived letters", query],
    fetch: (pageToken, signal) =>
      api.archive.searchArchive({ query, pageSize: PAGE, pageToken }, { signal }),
    items: (page) => page.letters,
    step: PAGE,
  });
  return (
    <>
      <QueryBox query={query} asked={letters.query} onSearch={(text) => go(href.archive(text))} />
      {letters.query.isPending && <Loading what="archived letters" />}
      {letters.complete && letters.items.length === 0 && (
        <Empty title="No archived letter matches" />
      )}
      {letters.items.length > 0 && (
        <Table label="Archived letters" columns={LETTER_COLUMNS}>
          {letters.items.map((letter) => (
            <tr key={letter.id}>
              <LetterCells letter={letter} />
            </tr>
          ))}
        </Table>
      )}
      <More of={letters} />
    </>
  );
}
