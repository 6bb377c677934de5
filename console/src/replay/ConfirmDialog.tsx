// Marks letters as processed: all that match, or those whose field is listed in a file.
import { useRef, useState } from "react";
import { useMay } from "../api/caller";
import { api } from "../api/client";
import { href } from "../route";
import { counted, number, shortId } from "../text/format";
import { Dialog, DialogButton, Field, FileField, submit, type ChosenFile } from "../widgets/forms";
import { Status } from "../widgets/states";
import { useToast } from "../widgets/Toast";
import { ChangeForm, Counted, useCount } from "./ChangeForm";
import { addUp, outcome } from "./triage";

const LINES_SHOWN = 1000;
const UNDECODED_SHOWN = 20;

interface List {
  field: string;
  file?: ChosenFile;
}

async function count(query: string, { field, file }: List, signal: AbortSignal) {
  const parsed =
    file && (await api.letters.parseValueFile({ content: file.content, field }, { signal }));
  const values = [...new Set(parsed?.values)];
  const request = { query, field, values };
  const matched = new Set<string | undefined>();
  const undecodedIds: string[] = [];
  let openCount = 0n;
  const sum = await addUp(
    (paging) => api.letters.confirmLetters({ ...request, ...paging, dryRun: true }, { signal }),
    "",
    (page) => {
      openCount += page.openCount;
      undecodedIds.push(...page.undecodedIds);
      for (const place of page.matched) matched.add(values[place]);
    },
  );
  const rounded = new Set(parsed?.mayBeRounded);
  const unmatched = (parsed?.values ?? [])
    .map((value, place) => ({ value, line: parsed?.lines[place], rounded: rounded.has(place) }))
    .filter(({ value }) => !matched.has(value));
  const title = parsed?.mayHaveTitle && !matched.has(values[0]) ? unmatched.shift() : undefined;
  return { request, sum, openCount, undecodedIds, unmatched, title };
}
type Count = Awaited<ReturnType<typeof count>>;

interface Subject {
  query: string;
  onDone?: () => void;
}

export function ConfirmButton({ what = "", ...subject }: Subject & { what?: string }) {
  if (!useMay()("ConfirmLetters")) return null;
  return (
    <DialogButton label={`${`Confirm ${what}`.trim()}…`}>
      {(close) => <ConfirmDialog {...subject} onClose={close} />}
    </DialogButton>
  );
}

function ConfirmDialog({ onDone, onClose, ...subject }: Subject & { onClose: () => void }) {
  const { query } = useRef(subject).current;
  const toast = useToast();
  const [list, setList] = useState<List>({ field: "" });
  const [asked, setAsked] = useState({ list, turn: 0 });
  const counting = useCount([asked.turn], (signal) =>
    count(query, { ...asked.list, field: asked.list.field.trim() }, signal),
  );
  const changed = list !== asked.list;
  const found = changed ? undefined : counting.data;
  const hasList = !!(list.field || list.file);
  return (
    <Dialog title="Confirm as processed" onClose={onClose}>
      <code className="quiet clip">{query}</code>
      <form className="stack" onSubmit={submit(() => setAsked({ list, turn: asked.turn + 1 }))}>
        <div className="fields">
          <FileField
            label="Only those in a file"
            hint="One value a line, or one column as CSV"
            required={hasList}
            onChange={(file) => setList((now) => ({ ...now, file }))}
          />
          <Field
            label="Field"
            hint="The one that the file lists"
            placeholder="key.order"
            required={hasList}
            value={list.field}
            onChange={(field) => setList({ ...list, field })}
          />
        </div>
        {changed && (
          <footer>
            <button className="primary">Count again</button>
          </footer>
        )}
      </form>
      {!changed && <Status of={counting} what="the count" />}
      {found && <Findings found={found} />}
      <ChangeForm
        verb="Confirm"
        count={found?.sum.count ?? 0n}
        effect="They count as succeeded, and are never sent again."
        change={async (note, onPage) => {
          const done = await addUp(
            (paging) => api.letters.confirmLetters({ ...found?.request, ...paging, note }),
            found?.sum.cutoff,
            onPage,
          );
          toast({ text: outcome("Confirmed", done) });
          onClose();
          onDone?.();
        }}
      />
    </Dialog>
  );
}

function Findings({ found: { sum, openCount, undecodedIds, unmatched, title } }: { found: Count }) {
  return (
    <>
      <Counted sum={sum} noun="letter" />
      {openCount > 0 && (
        <p className="notice warn">
          {number(openCount)} of them {openCount === 1n ? "is" : "are"} open. Confirm an open letter
          only if its message was processed in some other way.
        </p>
      )}
      {undecodedIds.length > 0 && (
        <p className="meta">
          Not decoded:
          {undecodedIds.slice(0, UNDECODED_SHOWN).map((id) => (
            <a key={id} href={href.letter(id)}>
              {shortId(id)}
            </a>
          ))}
        </p>
      )}
      {title && <p className="quiet">Line {title.line} was taken for a header.</p>}
      {unmatched.length > 0 && (
        <>
          <p>
            {counted(unmatched.length, "line")} matched no letter
            {unmatched.length > LINES_SHOWN && `. The first ${number(LINES_SHOWN)} are`}:
          </p>
          <pre className="listing" role="group" aria-label="Unmatched lines" tabIndex={0}>
            {unmatched
              .slice(0, LINES_SHOWN)
              .map(({ line, value }) => `line ${line}: ${value}`)
              .join("\n")}
          </pre>
        </>
      )}
      {unmatched.some(({ rounded }) => rounded) && (
        <p className="notice warn">
          A spreadsheet may have rounded some of them. Export the list again, with the column
          formatted as text.
        </p>
      )}
    </>
  );
}
