// What may come next in a query.
import { Reason, State, type Cause } from "../gen/dlo/v1/letter_pb";
import { quoted, termsOf } from "../text/query";

export interface Suggestion {
  text: string;
  hint: string;
}

const OPEN_TERMS = {
  "queue:": "where it failed; * is any text",
  "consumer:": "the group or subscription that failed",
  "state:": "open, replayed, discarded…",
  "since:": "failed since: 2h, or a date",
  "until:": "failed before",
  "reason:": "how it died",
  "type:": "the exception's class",
  "code:": "the error code",
  "broker:": "a broker of the config",
  "cause:": "a cause's id",
  "job:": "a job's id",
  "plan:": "a job's id: its messages now, after later deaths",
  "partition:": "3, or 0..5",
  "id:": "a letter's id",
  "replays:": "times replayed: 2, >2, 1..3",
  "is:": "doubtful, succeeded or undecoded",
  "received-since:": "stored since",
  "received-until:": "stored before",
};
/** Closed to a viewer. */
const CONTENT_TERMS = {
  "key.": "a business key: key.order:7",
  "message-id:": "the message's id",
  "correlation-id:": "its correlation id",
  "trace:": "a trace id",
  "header.": "header.tenant:acme",
  "label.": "label.version:2.4.1, or a pattern: ~2.4.*",
  "body./": "a value in the body: body./currency:EUR, body./amount:>500 or 10..20",
  "body:": "text in the body",
  "mentions:": "text anywhere in the letter",
  "has:": "has:header.NAME, has:body./pointer",
};
const TIMES = ["15m", "1h", "24h", "7d"];

const enumWords = (names: object) =>
  Object.keys(names)
    .filter((name) => /^[A-Z]/.test(name) && name !== "UNSPECIFIED")
    .map((name) => name.toLowerCase());

function valuesOf(term: string, causes: Cause[], seesContent: boolean) {
  if (/(since|until)$/.test(term)) return TIMES;
  switch (term) {
    case "state":
      return enumWords(State);
    case "reason":
      return [...enumWords(Reason), "unknown"];
    case "is":
      return ["doubtful", "succeeded", ...(seesContent ? ["undecoded"] : [])];
    case "queue":
    case "broker":
      return causes.map((cause) => cause.origin?.[term] ?? "");
    case "type":
    case "code":
      return causes.map((cause) => cause[term]);
    default:
      return [];
  }
}

/** For the text before the caret: the suggestions, and how many characters they replace. */
export function complete(before: string, causes: Cause[], seesContent: boolean) {
  const last = termsOf(before).at(-1) ?? "";
  const typed = (before.endsWith(last) ? last : "").replace(/^-/, "");
  const [, term, value = ""] = /^([\w-]+):(?:.*,)?(.*)$/.exec(typed) ?? [];
  if (term) {
    const suggestions: Suggestion[] = [
      ...new Set(valuesOf(term.toLowerCase(), causes, seesContent)),
    ]
      .filter((each) => each && each !== value && each.toLowerCase().includes(value.toLowerCase()))
      .slice(0, 20)
      .map((each) => ({ text: `${quoted(each)} `, hint: "" }));
    return { replaces: value.length, suggestions };
  }
  const suggestions = Object.entries({ ...OPEN_TERMS, ...(seesContent && CONTENT_TERMS) })
    .filter(([text]) => text !== typed && text.startsWith(typed.toLowerCase()))
    .map(([text, hint]) => ({ text, hint }));
  return { replaces: typed.length, suggestions };
}
