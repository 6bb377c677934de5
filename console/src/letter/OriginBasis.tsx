// What a letter's origin rests on, and its candidates when that is not enough.
import { OriginBasis, type Letter } from "../gen/dlo/v1/letter_pb";

const PHRASES = {
  [OriginBasis.UNSPECIFIED]: "what dlo 0.1.0 read in its headers",
  [OriginBasis.NONE]: "too little to tell",
  [OriginBasis.DISPUTED]: "signs that disagree",
  [OriginBasis.CONFIG]: "the drain's origin in the config",
  [OriginBasis.DEATH]: "the broker's record of its death",
  [OriginBasis.DIALECT]: "what its framework wrote",
  [OriginBasis.DELIVERY]: "the exchange and key that it came with",
  [OriginBasis.QUEUE_NAME]: "the dead-letter queue's name",
};

export function restsOn({ source, origin, reportedMessage }: Letter) {
  if (!source || (origin?.queue && reportedMessage)) return "its report";
  const isUnknown = source.originBasis === OriginBasis.UNSPECIFIED && !origin?.queue;
  return PHRASES[isUnknown ? OriginBasis.NONE : source.originBasis];
}

export const candidatesOf = ({ source }: Letter) =>
  source?.originCandidates
    .map(({ queue, basis }) => `${queue} (by ${PHRASES[basis]})`)
    .join(" or ");

export function OriginNotice({ letter }: { letter: Letter }) {
  const { source, origin } = letter;
  const candidates = candidatesOf(letter);
  if (origin?.queue || !source || !candidates) return null;
  const state = source.originBasis === OriginBasis.DISPUTED ? "disputed" : "not known";
  return (
    <p className="notice warn">
      Its origin is {state}. It may be {candidates}. To replay it, name the queue under “Choose
      letters and target”, or give the drain of {source.queue} an origin in the config.
    </p>
  );
}
