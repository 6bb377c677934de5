// A list of letters, some of which may be ticked and acted on.
import { useState } from "react";
import { useMay } from "../api/caller";
import { api } from "../api/client";
import { usePages } from "../api/pages";
import { Reason, State, type Letter } from "../gen/dlo/v1/letter_pb";
import { StateBadges } from "../letter/StateBadges";
import { ReplayButton } from "../replay/ReplayDialog";
import { TriageButton } from "../replay/TriageDialog";
import { href } from "../route";
import { counted, place, shortId, word } from "../text/format";
import { idQuery, IDS_PER_QUERY } from "../text/query";
import { toggled } from "../widgets/forms";
import { Table, Time } from "../widgets/layout";
import { ArchivedMonths, Empty, Loading, More } from "../widgets/states";

const PAGE = 50;
const GLIMPSE = 200;

export function useLetters(query: string) {
  return usePages({
    key: ["letters", query],
    fetch: (pageToken, signal) =>
      api.letters.searchLetters({ query, pageSize: PAGE, pageToken }, { signal }),
    items: (page) => page.letters,
    step: PAGE,
  });
}

export function headline({ failure }: Letter) {
  const type = failure?.type.split(".").at(-1);
  const text = [type, failure?.text].filter(Boolean).join(": ");
  return text.slice(0, GLIMPSE) || `Reason: ${word(Reason, failure?.reason ?? 0)}`;
}

export const LETTER_COLUMNS = ["Letter", "Origin:wide", "State", "Failed:figure wide"];

/** The start of a body that is text. Compressed or binary bytes tell less than the id. */
function glimpse({ id, message }: Letter) {
  const start = message?.bodyValue.value?.subarray(0, GLIMPSE) ?? new Uint8Array();
  const text = new TextDecoder().decode(start, { stream: true });
  return !text || text.includes("\uFFFD") || start.some((byte) => byte < 7) ? id : text;
}

export function LetterCells({ letter }: { letter: Letter }) {
  return (
    <>
      <td className="main">
        <a className="row-link clip" href={href.letter(letter.id)}>
          {headline(letter)}
        </a>
        <code className="clip quiet">{glimpse(letter)}</code>
      </td>
      <td className="wide">
        <div className="clip origin">{place(letter.origin)}</div>
      </td>
      <td>
        <div className="badges">
          <StateBadges letter={letter} />
        </div>
      </td>
      <td className="figure wide">
        <Time of={letter.failure?.time ?? letter.receiveTime} />
      </td>
    </>
  );
}

export function Letters({ list, query }: { list: ReturnType<typeof useLetters>; query: string }) {
  const mayTick = useMay()("PlanReplay");
  const [ticks, setTicks] = useState<string[]>([]);
  const ticked = list.items.filter((letter) => ticks.includes(letter.id));
  const letterIds = ticked.map((letter) => letter.id);
  const tickAll = (on: boolean) => setTicks(on ? list.items.map((letter) => letter.id) : []);
  const kind = ticked.every((letter) => letter.state === State.DISCARDED) ? "reopen" : "discard";
  return (
    <>
      <ArchivedMonths pages={list.pages} query={query} />
      {list.query.isPending && <Loading what="letters" />}
      {list.complete && list.items.length === 0 && (
        <Empty title="No letter matches">
          <p>
            Values match whole, so try <code>queue:order*</code>, or fewer terms.
          </p>
        </Empty>
      )}
      {list.items.length > 0 && (
        <Table
          label="Letters"
          columns={LETTER_COLUMNS}
          lead={
            mayTick && (
              <td>
                <input
                  type="checkbox"
                  aria-label="Tick all shown"
                  checked={ticked.length === list.items.length}
                  onChange={(event) => tickAll(event.target.checked)}
                />
              </td>
            )
          }
        >
          {list.items.map((letter) => (
            <tr key={letter.id}>
              {mayTick && (
                <td>
                  <input
                    type="checkbox"
                    aria-label={`Tick letter ${shortId(letter.id)}`}
                    checked={ticks.includes(letter.id)}
                    onChange={(event) => setTicks(toggled(ticks, letter.id, event.target.checked))}
                  />
                </td>
              )}
              <LetterCells letter={letter} />
            </tr>
          ))}
        </Table>
      )}
      <More of={list} />
      {ticked.length > 0 && (
        <div className="ticked actions">
          <b>{counted(ticked.length, "letter")} ticked</b>
          <button onClick={() => tickAll(false)}>Clear</button>
          {ticked.length <= IDS_PER_QUERY && (
            <TriageButton
              kind={kind}
              query={idQuery(letterIds)}
              what="ticked"
              onDone={() => tickAll(false)}
            />
          )}
          <ReplayButton className="primary" selection={{ letterIds }} what="ticked" />
        </div>
      )}
    </>
  );
}
