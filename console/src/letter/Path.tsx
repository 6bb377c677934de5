// Where a letter has been: its deaths on the broker, and then all that happened to it in dlo.
import { Reason, Step, type Letter } from "../gen/dlo/v1/letter_pb";
import { href } from "../route";
import { counted, shortId, word } from "../text/format";
import { Card, Time, type Tone } from "../widgets/layout";

const TONES: Partial<Record<Step, Tone>> = {
  [Step.REPLAYED]: "good",
  [Step.CONFIRMED]: "good",
  [Step.DOUBTED]: "warn",
  [Step.COMPENSATED]: "good",
  [Step.REPLAY_FAILED]: "bad",
  [Step.DIED_AGAIN]: "bad",
  [Step.REPLAY_IN_DOUBT]: "warn",
  [Step.COMPENSATION_IN_DOUBT]: "warn",
};

const wasReturned = ({ message }: Letter) =>
  message?.headers.some(({ name }) => name === "x-dlo-return" || name === "dloReturn");

export function Path({ letter }: { letter: Letter }) {
  return (
    <Card title="Path">
      <ol className="path">
        {letter.previousId && (
          <li className="accent">
            <b>
              {wasReturned(letter) ? "Returned to its dead-letter queue" : "Sent back by a replay"}
            </b>
            <div className="meta">
              <a href={href.letter(letter.previousId)}>the earlier letter</a>
            </div>
          </li>
        )}
        {letter.deaths.toReversed().map((death, index) => (
          <li key={`death ${index}`} className="bad">
            <b>Died in {death.queue}</b>
            <div className="meta">
              <span>
                {word(Reason, death.reason)}
                {death.count > 1 && `, ${counted(death.count, "time")}`}
              </span>
              {death.time && <Time of={death.time} exact />}
            </div>
          </li>
        ))}
        {letter.timeline.map((entry, index) => (
          <li key={index} className={TONES[entry.step] ?? "plain"}>
            <b>
              {word(Step, entry.step)}
              {entry.actor && ` by ${entry.actor}`}
            </b>
            <p>{entry.detail}</p>
            {entry.note && <q>{entry.note}</q>}
            <div className="meta">
              <Time of={entry.time} exact />
              {entry.jobId && <a href={href.job(entry.jobId)}>job {shortId(entry.jobId)}</a>}
              {entry.letterId && <a href={href.letter(entry.letterId)}>the new letter</a>}
            </div>
          </li>
        ))}
      </ol>
    </Card>
  );
}
