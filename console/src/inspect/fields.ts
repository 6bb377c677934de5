// Fields to offer for a split or a total: those that the letters on the page have.
import type { Letter } from "../gen/dlo/v1/letter_pb";
import { utf8 } from "../text/bytes";
import { quoted } from "../text/query";

const LETTERS_MAX = 20;
const BODY_BYTES_MAX = 16 * 1024;
const FIELDS_MAX = 100;

function bodyNames(body?: Uint8Array) {
  try {
    const parsed: unknown = body && body.length <= BODY_BYTES_MAX && JSON.parse(utf8(body) ?? "");
    return parsed instanceof Object ? Object.keys(parsed).filter((name) => /^\w+$/.test(name)) : [];
  } catch {
    return [];
  }
}

export function fieldsOf(letters: Letter[]) {
  const fields = letters
    .slice(0, LETTERS_MAX)
    .flatMap(({ message, labels }) => [
      ...(message?.headers ?? [])
        .filter((each) => each.depth === 0)
        .map(({ name }) => `header.${quoted(name)}`),
      ...Object.keys(labels).map((name) => `label.${quoted(name)}`),
      ...bodyNames(message?.bodyValue.value).map((name) => `body./${name}`),
    ]);
  return [...new Set(fields)].slice(0, FIELDS_MAX).sort();
}
