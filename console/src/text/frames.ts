// Splits a stack trace into what is shown and the runs of framework frames that are folded.
const FRAME = /^\s+at \S|^\s+File ".*", line \d+/;
const GO_FILE = /^\t\S+\.go:\d+/;

export interface Stretch {
  framework: boolean;
  frames: string[];
}

/** Python puts source lines under a frame, and Go the file under its function. */
function continues(frame: string, line: string) {
  return (
    GO_FILE.test(line) || (/^\s+File "/.test(frame) && /^ {4}/.test(line) && !FRAME.test(line))
  );
}

/** The server says which lines are framework frames. */
export function foldFrames(trace: string, frameworkLines: number[]) {
  const folded = new Set(frameworkLines);
  const frames: { frame: string; framework: boolean }[] = [];
  for (const [number, line] of trace.trimEnd().split(/\r?\n/).entries()) {
    const last = frames.at(-1);
    if (last && continues(last.frame, line)) {
      last.frame += `\n${line}`;
      last.framework ||= folded.has(number);
    } else frames.push({ frame: line, framework: folded.has(number) });
  }
  const stretches: Stretch[] = [];
  for (const { frame, framework } of frames) {
    const last = stretches.at(-1);
    if (last?.framework === framework) last.frames.push(frame);
    else stretches.push({ framework, frames: [frame] });
  }
  return stretches;
}
