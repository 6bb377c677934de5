// The archived months, and a search of their letters.
import { useQuery } from "@tanstack/react-query";
import { REFRESH_MS } from "../api/cache";
import { useMay } from "../api/caller";
import { api } from "../api/client";
import { ArchivedLetters } from "../archive/ArchivedLetters";
import { RunButton } from "../archive/RunDialog";
import { VerifyButton } from "../archive/VerifyDialog";
import { RunState, type ArchiveRun } from "../gen/dlo/v1/archive_service_pb";
import { href } from "../route";
import { counted, number, size, word } from "../text/format";
import { Heading, Table, Time } from "../widgets/layout";
import { Empty, Status } from "../widgets/states";

export function ArchivePage({ query }: { query: string }) {
  const may = useMay();
  const found = useQuery({
    queryKey: ["archive"],
    queryFn: () => api.archive.listArchivedMonths({}),
    refetchInterval: REFRESH_MS,
  });
  const { months = [], configured, lastRun, withoutCounts } = found.data ?? {};
  const version = months.map(({ month, letterCount }) => `${month}:${letterCount}`).join();
  return (
    <>
      <Heading title="Archive" under="Handled letters, moved to cold storage by month">
        {configured && (
          <>
            <VerifyButton />
            <RunButton />
          </>
        )}
      </Heading>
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
      {months.length > 0 && may("SearchArchive") && (
        <ArchivedLetters query={query} version={version} />
      )}
    </>
  );
}

function LastRun({ run }: { run: ArchiveRun }) {
  const mayOpen = useMay()("GetArchiveRun");
  return (
    <p className={run.error ? "notice bad" : "notice"}>
      <span>
        The latest run (<Time of={run.createTime} />, {word(RunState, run.state)}) moved{" "}
        {number(run.moved)} of {counted(run.total, "letter")}. {run.error}
      </span>
      {mayOpen && <a href={href.run(run.id)}>{run.erasure ? "Receipt" : "Details"}</a>}
    </p>
  );
}
