// A list of letters, some of which may be ticked and acted on.
import { useMay } from "../api/caller";
import { Reason, State, type Letter } from "../gen/dlo/v1/letter_pb";
import { StateBadges } from "../letter/StateBadges";
import { ConfirmButton } from "../replay/ConfirmDialog";
import { ReplayButton } from "../replay/ReplayDialog";
import { TriageButton } from "../replay/TriageDialog";
import { href } from "../route";
import { counted, place, shortId, word } from "../text/format";
import { idQuery, IDS_PER_QUERY } from "../text/query";
import { toggled } from "../widgets/forms";
import { Table, Time } from "../widgets/layout";
import { ArchivedMonths, Empty, Loading, More, News } from "../widgets/states";
import type { useLetters } from "./watch";

const GLIMPSE = 200;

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

/** Two lines, as it had before, and nothing of what may have been erased. */
function LeftTheStore({ id }: { id: string }) {
  return (
    <td className="main quiet" colSpan={LETTER_COLUMNS.length}>
      <div className="clip">No longer in the store: archived, erased or deleted</div>
      <code className="clip">{id}</code>
    </td>
  );
}

export function Letters({ list, query }: { list: ReturnType<typeof useLetters>; query: string }) {
  const mayTick = useMay()("PlanReplay");
  const { ticked } = list;
  const isTicked = new Set(ticked);
  const letterIds = ticked.map((letter) => letter.id);
  const tickAll = (on: boolean) => (on ? list.tick(list.items) : list.clearTicks());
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
      <News of={list.news} noun="letter" />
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
                    checked={isTicked.has(letter)}
                    disabled={list.hasLeft(letter)}
                    onChange={(event) => list.tick(toggled(ticked, letter, event.target.checked))}
                  />
                </td>
              )}
              {list.hasLeft(letter) ? (
                <LeftTheStore id={letter.id} />
              ) : (
                <LetterCells letter={letter} />
              )}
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
            <ConfirmButton query={idQuery(letterIds)} what="ticked" onDone={() => tickAll(false)} />
          )}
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
