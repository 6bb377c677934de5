// A letter's state, and what else bears on sending it.
import { State, type Letter } from "../gen/dlo/v1/letter_pb";
import { word } from "../text/format";
import { Badge, type Tone } from "../widgets/layout";

const TONES: Partial<Record<State, Tone>> = {
  [State.OPEN]: "warn",
  [State.REPLAYING]: "accent",
  [State.REPLAYED]: "good",
  [State.DIED_AGAIN]: "bad",
};

export function StateBadges({ letter }: { letter: Letter }) {
  return (
    <>
      <Badge tone={TONES[letter.state]}>{word(State, letter.state)}</Badge>
      {letter.confirmation && <Badge tone="good">succeeded</Badge>}
      {!!letter.doubt && <Badge tone="bad">doubtful</Badge>}
      {letter.replayCount > 0 && <Badge>after replay {letter.replayCount}</Badge>}
      {letter.archived && <Badge>archived</Badge>}
    </>
  );
}
