// One cause: its trend, its note and its letters.
import { useMutation, useQuery } from "@tanstack/react-query";
import { refresh, REFRESH_MS } from "../api/cache";
import { useMay } from "../api/caller";
import { api } from "../api/client";
import { Reason, type Cause } from "../gen/dlo/v1/letter_pb";
import { Inspect } from "../inspect/Inspect";
import { ReplayButton } from "../replay/ReplayDialog";
import { TriageButton } from "../replay/TriageDialog";
import { href, useChoice } from "../route";
import { Letters } from "../search/Letters";
import { useLetters } from "../search/watch";
import { number, place, word } from "../text/format";
import { SwitchButton } from "../widgets/actions";
import { Card, Facts, Heading, Time } from "../widgets/layout";
import { ArchivedMonths, Problem, Status } from "../widgets/states";
import { FailureChart } from "./charts";
import { Marks } from "./Marks";
import { NoteButton } from "./NoteDialog";
import { PERIODS, useTrends } from "./trends";

export function CausePage({ id }: { id: string }) {
  const query = `cause:${id}`;
  const found = useQuery({
    queryKey: ["cause", id],
    queryFn: () => api.letters.listCauses({ query }),
    refetchInterval: REFRESH_MS,
  });
  const cause = found.data?.causes[0];
  return (
    <>
      {!cause && (
        <Heading title="Cause" under={found.data && "The store holds no letter of this cause."}>
          <a href={href.causes()}>Go to the causes</a>
        </Heading>
      )}
      <Status of={found} what="the cause" />
      {found.data && !cause && <ArchivedMonths pages={[found.data]} query={query} />}
      {cause && <Details cause={cause} query={query} />}
    </>
  );
}

function Details({ cause, query }: { cause: Cause; query: string }) {
  const may = useMay();
  const { value: period, onChange: setPeriod } = useChoice("period", PERIODS);
  const trends = useTrends(period, [cause]);
  const letters = useLetters(query);
  const muting = useMutation({
    mutationFn: (value: boolean) =>
      api.letters.updateCause({ id: cause.id, mutedValue: { case: "muted", value } }),
    onSuccess: refresh,
  });
  return (
    <>
      <Heading
        title={cause.title}
        under={
          <>
            <Marks cause={cause} />
            <span>{cause.pattern}</span>
          </>
        }
      >
        {may("UpdateCause") && (
          <>
            <NoteButton cause={cause} />
            <SwitchButton
              label={cause.muted ? "Unmute" : "Mute"}
              busy={muting.isPending}
              onClick={() => muting.mutate(!cause.muted)}
            />
          </>
        )}
        <TriageButton kind="discard" query={query} />
        <ReplayButton className="primary" selection={{ query }} />
      </Heading>
      <Problem error={muting.error} />
      {cause.note && <p className="notice">{cause.note}</p>}
      <div className="columns">
        <FailureChart trends={trends} cause={cause} period={period} onPeriod={setPeriod} />
        <Card title="Details">
          <Facts
            of={[
              [
                "Open",
                <>
                  <b>{number(cause.openCount)}</b> of {number(cause.totalCount)}
                </>,
              ],
              ["Origin", place(cause.origin)],
              ["Reason", word(Reason, cause.reason)],
              ["Code", cause.code],
              ["Frame", cause.frame],
              ["First seen", <Time of={cause.firstTime} exact />],
              ["Last seen", <Time of={cause.lastTime} exact />],
              ["Query", <a href={href.letters(query)}>{query}</a>],
            ]}
          />
        </Card>
      </div>
      <Inspect query={query} letters={letters.items} isOneCause />
      <Problem error={letters.query.error} retry={letters.query.refetch} />
      <Letters list={letters} query={query} />
    </>
  );
}
