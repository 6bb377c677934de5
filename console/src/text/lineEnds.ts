// A text area knows only "\n". These keep a text's own line ends through an edit in one.
const LINE_END = /\r\n|\r|\n/g;

/** As a text area holds it. */
export const withPlainEnds = (text: string) => text.replace(LINE_END, "\n");

/** Each of `lines` but the last gets the end that it had, or else that of the line before it. */
function endsFor(lines: string[], oldLines: string[], oldEnds: string[], nearest: string) {
  if (lines.length === oldLines.length) return oldEnds;
  const known = new Map<string, string[]>();
  for (let at = oldEnds.length - 1; at >= 0; at--) {
    const ends = known.get(oldLines[at]!) ?? [];
    known.set(oldLines[at]!, ends);
    ends.push(oldEnds[at]!);
  }
  return lines.slice(0, -1).map((line) => (nearest = known.get(line)?.pop() ?? nearest));
}

/** `exact` after the edit that left the text area with `typed`, and its cursor at `cursor`. */
export function applyEdit(exact: string, typed: string, cursor: number) {
  const shown = withPlainEnds(exact);
  const shorter = Math.min(shown.length, typed.length);
  // An edit ends at the cursor, which tells apart two line ends that look alike.
  const tailMax = Math.min(shorter, typed.length - cursor);
  let tail = 0;
  while (tail < tailMax && shown.at(-1 - tail) === typed.at(-1 - tail)) tail++;
  let head = 0;
  while (head < shorter - tail && shown[head] === typed[head]) head++;

  const ends = exact.match(LINE_END) ?? [];
  const endsBefore = shown.slice(0, head).split("\n").length - 1;
  const oldLines = shown.slice(head, shown.length - tail).split("\n");
  const endsAfter = endsBefore + oldLines.length - 1;
  const written = endsFor(
    typed.slice(head, typed.length - tail).split("\n"),
    oldLines,
    ends.slice(endsBefore, endsAfter),
    ends[endsBefore] ?? ends.at(-1) ?? "\n",
  );
  const all = [...ends.slice(0, endsBefore), ...written, ...ends.slice(endsAfter)];
  let next = 0;
  return typed.replace(/\n/g, () => all[next++]!);
}
