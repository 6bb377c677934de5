// Splits a stack trace into what is shown and the runs of framework frames that are folded.
const FRAME = /^\s+at \S|^\s+File ".*", line \d+/;
const FRAMEWORK = new RegExp(
  [
    /\bat (\S+\/)?(java|javax|jakarta|jdk|sun|kotlin|kotlinx|scala|reactor|feign|okhttp3)\./,
    /\bat (\S+\/)?org\.(springframework|apache|hibernate|postgresql|eclipse|jboss|aspectj)\./,
    /\bat (\S+\/)?(com\.(sun|fasterxml|rabbitmq|mysql|zaxxer)|io\.(netty|grpc|micrometer))\./,
    /\bat (System|Microsoft|MassTransit|NServiceBus|RabbitMQ|Confluent|Newtonsoft)\./,
    /site-packages|dist-packages|\/lib\/python|<frozen |node_modules|[( ]node:/,
    /\/pkg\/mod\/|\/go[^/]*\/src\/(runtime|net|reflect|sync)\//,
  ]
    .map((each) => each.source)
    .join("|"),
);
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

export function foldFrames(trace: string) {
  const frames: string[] = [];
  for (const line of trace.trimEnd().split(/\r?\n/)) {
    const last = frames.at(-1);
    if (last !== undefined && continues(last, line)) frames[frames.length - 1] += `\n${line}`;
    else frames.push(line);
  }
  const stretches: Stretch[] = [];
  for (const frame of frames) {
    const start = frame.slice(0, 1000);
    const framework = (FRAME.test(start) || start.includes("\n\t")) && FRAMEWORK.test(start);
    const last = stretches.at(-1);
    if (last?.framework === framework) last.frames.push(frame);
    else stretches.push({ framework, frames: [frame] });
  }
  return stretches;
}
