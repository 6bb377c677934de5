// What explain, splits and totals share: their forms, their bars and their age.
import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import { useId, useState, type ReactNode } from "react";
import { href } from "../route";
import { Field, submit } from "../widgets/forms";
import { Time } from "../widgets/layout";

export interface Setting {
  label: string;
  placeholder: string;
  /** What is in force, and how to change it. */
  param: readonly [string, (value: string) => void];
  offers?: string[];
}

interface SettingsProps {
  action: string;
  settings: Setting[];
  /** For when nothing was changed. */
  again: () => unknown;
  children?: ReactNode;
}

/** Each answer may take a scan, so what is typed counts only once it is submitted. */
export function Settings({ action, settings, again, children }: SettingsProps) {
  const id = useId();
  const inForce = settings.map(({ param }) => param[0]);
  const of = JSON.stringify(inForce);
  const [draft, setDraft] = useState({ of, texts: inForce });
  if (draft.of !== of) setDraft({ of, texts: inForce });
  function apply() {
    const texts = draft.texts.map((text) => text.trim());
    if (JSON.stringify(texts) === of) again();
    else settings.forEach(({ param }, index) => param[1](texts[index]!));
  }
  return (
    <form className="toolbar settings" onSubmit={submit(apply)}>
      {settings.map(({ label, placeholder, offers = [] }, index) => (
        <div key={label}>
          <Field
            label={label}
            placeholder={placeholder}
            autoCapitalize="off"
            list={`${id}-${index}`}
            value={draft.texts[index]!}
            onChange={(text) => setDraft({ of, texts: draft.texts.with(index, text) })}
          />
          <datalist id={`${id}-${index}`}>
            {offers.map((offer) => (
              <option key={offer} value={offer} />
            ))}
          </datalist>
        </div>
      ))}
      <button>{action}</button>
      {children}
    </form>
  );
}

/** These answers are not renewed by themselves, so each says when it was given. */
export function AsOf({ of }: { of: { dataUpdatedAt: number; isFetching: boolean } }) {
  if (!of.dataUpdatedAt) return null;
  return (
    <span className="quiet">
      Counted <Time of={timestampFromMs(of.dataUpdatedAt)} />
      {of.isFetching && ", counting…"}
    </span>
  );
}

export function Bar({ share, tone = "accent" }: { share: number; tone?: string }) {
  return (
    <span className={`share ${tone}`} aria-hidden>
      <i style={{ width: `${100 * share}%` }} />
    </span>
  );
}

interface Group {
  value: string;
  missing: boolean;
  undecoded: boolean;
  other?: boolean;
}

/** What is not a value looks different from any value. */
export function GroupName({ of, query }: { of: Group; query: string }) {
  const kind = (["missing", "undecoded", "other"] as const).find((each) => of[each]);
  const name = kind || !of.value ? <i>({kind ?? "empty"})</i> : <code>{of.value}</code>;
  return query ? <a href={href.letters(query)}>{name}</a> : name;
}
