// One letter: why it failed, where it has been, and what it holds.
import { Fragment, type ReactNode } from "react";
import { useMay, useSeesContent } from "../api/caller";
import { EraseButton } from "../archive/EraseDialog";
import { RestoreButton } from "../archive/RestoreDialog";
import { Doubt, Masking, Reason, State, type Letter } from "../gen/dlo/v1/letter_pb";
import type { GetLetterResponse } from "../gen/dlo/v1/dead_letter_service_pb";
import { ConfirmButton } from "../replay/ConfirmDialog";
import { ReplayButton } from "../replay/ReplayDialog";
import { TriageButton } from "../replay/TriageDialog";
import { href } from "../route";
import { headline } from "../search/Letters";
import { useLetter } from "../search/watch";
import { hex } from "../text/bytes";
import { place, word } from "../text/format";
import { idQuery, quoted } from "../text/query";
import { Card, Facts, Heading, Time } from "../widgets/layout";
import { Status } from "../widgets/states";
import { Body } from "./Body";
import { Exception } from "./Exception";
import { Headers } from "./Headers";
import { OriginNotice, restsOn } from "./OriginBasis";
import { Path } from "./Path";
import { DrainedFrom, Properties } from "./Properties";
import { StateBadges } from "./StateBadges";
import { TypedValues } from "./TypedValues";

const TWICE = "so sending it might deliver the message twice.";
const DOUBTS = {
  [Doubt.UNCONFIRMED_PUBLISH]: `An earlier publish got no answer from the broker, ${TWICE}`,
  [Doubt.POSSIBLE_REDELIVERY]: `It may be a redelivery of a letter that is already stored, ${TWICE}`,
  [Doubt.UNCONFIRMED_COMPENSATION]:
    "A compensation's webhook may have acted on it. Ask that service before you send it.",
  [Doubt.POSSIBLE_EVICTION]: `It was published to a full queue, which may or may not have dropped it, ${TWICE}`,
  [Doubt.EARLIER_SUCCESS]: `An earlier letter of this message was confirmed as processed, ${TWICE}`,
  [Doubt.POSSIBLY_OTHER_RECORD]:
    "Its message is newer than the dead letter that pointed to it, so it may be another message.",
  [Doubt.COPY]: "It is a copy that died, or looks like one. Another letter is the real message.",
};

export function LetterPage({ id }: { id: string }) {
  const found = useLetter(id);
  const may = useMay();
  const seesContent = useSeesContent();
  const letter = found.data?.letter;
  if (!found.data || !letter)
    return (
      <>
        <Heading title="Letter" />
        <Status of={found} what="the letter" />
      </>
    );
  const { message, state } = letter;
  const isMasked = letter.masking !== Masking.UNSPECIFIED;
  const isWithheld = letter.masking === Masking.BODY_WITHHELD;
  const sendable =
    message && !letter.archived && state !== State.REPLAYING && state !== State.DIED_AGAIN;
  return (
    <>
      <Heading
        title={headline(letter)}
        under={
          <>
            <StateBadges letter={letter} />
            <span>{place(letter.origin)}</span>
            <Time of={found.data.failedTime} exact />
          </>
        }
      >
        <EraseButton query={idQuery([id])} />
        {letter.archived && <RestoreButton query={idQuery([id])} isOne />}
        {letter.confirmation && !letter.archived && (
          <TriageButton kind="unconfirm" query={`${idQuery([id])} is:succeeded`} />
        )}
        {sendable && !letter.confirmation && <ConfirmButton query={idQuery([id])} />}
        {state === State.OPEN && <TriageButton kind="discard" query={idQuery([id])} />}
        {state === State.DISCARDED && !letter.archived && !letter.confirmation && (
          <TriageButton kind="reopen" query={idQuery([id])} />
        )}
        {sendable && (
          <ReplayButton
            className="primary"
            selection={{ letterIds: [id] }}
            body={message.bodyValue.value}
          />
        )}
      </Heading>
      {letter.doubt !== Doubt.UNSPECIFIED && <p className="notice warn">{DOUBTS[letter.doubt]}</p>}
      <OriginNotice letter={letter} />
      {letter.source?.defect && <p className="notice warn">{letter.source.defect}</p>}
      <div className="columns">
        <div className="stack">
          {letter.failure && (
            <Exception failure={letter.failure} frameworkLines={found.data.frameworkLines} />
          )}
          {!seesContent && (
            <p className="notice">
              A viewer does not see a letter's body, headers or error text: that needs the operator
              role.
            </p>
          )}
          {isMasked && (
            <p className="notice">
              {isWithheld
                ? "dlo could not mask this body, so it is withheld, and so is text that may repeat it."
                : "Masked values read [masked], in the download too."}{" "}
              The rest needs the operator role.
            </p>
          )}
          {seesContent && !message && (
            <p className="notice">
              It {letter.source ? "has no" : "was reported without its"} message, so it cannot be
              replayed.
            </p>
          )}
          {seesContent && message && (
            <>
              {!!message.jms?.entries.length && (
                <TypedValues title="Entries" values={message.jms.entries} />
              )}
              {!isWithheld && (
                <Body
                  title="Body"
                  body={message.bodyValue.value}
                  reading={found.data.bodyReading}
                  name={id}
                  isMasked={isMasked}
                />
              )}
              <Headers headers={message.headers} texts={found.data.headerTexts} />
            </>
          )}
          {letter.exactTexts.length > 0 && (
            <TypedValues
              title="Texts that are not UTF-8"
              values={letter.exactTexts.map(({ path, bytes }) => ({
                name: path,
                depth: 0,
                type: "bytes",
                value: hex(bytes),
              }))}
            />
          )}
          {letter.timeline.map(
            ({ sentMessage }, index) =>
              sentMessage && (
                <Fragment key={index}>
                  <Body
                    isMasked={isMasked}
                    title={`Body as sent after repair (step ${index + 1})`}
                    body={sentMessage.bodyValue.value}
                    name={`${id}-sent`}
                  />
                  <Headers
                    title={`Headers as sent (step ${index + 1})`}
                    headers={sentMessage.headers}
                    texts={found.data?.sentHeaderTexts[index]}
                  />
                </Fragment>
              ),
          )}
        </div>
        <div className="stack">
          <Path letter={letter} />
          <Details letter={letter} found={found.data} />
          {message && <Properties message={message} shownElsewhere={["id", "correlation_id"]} />}
          {letter.source && (
            <DrainedFrom source={letter.source}>
              {may("TestDialects") && !letter.archived && (
                <a href={href.dialects(idQuery([id]))}>Try dialects</a>
              )}
            </DrainedFrom>
          )}
        </div>
      </div>
    </>
  );
}

function Details({ letter, found }: { letter: Letter; found: GetLetterResponse }) {
  const { origin, message, traceId } = letter;
  /** A value that finds the other letters that have it, which a masked one cannot. */
  function findBy(term: string, value?: string) {
    if (!value || (letter.masking && value.includes("[masked]"))) return value;
    return <a href={href.letters(`${term}:${quoted(value)}`)}>{value}</a>;
  }
  const findEach = (kind: string, values: Record<string, string>) =>
    Object.entries(values).map(([name, value]): [string, ReactNode] => [
      `${kind}.${name}`,
      findBy(`${kind}.${quoted(name)}`, value) || "(empty)",
    ]);
  return (
    <Card title="Details">
      <Facts
        of={[
          [
            "Cause",
            <a href={href.cause(letter.causeId)}>{found.cause?.title ?? letter.causeId}</a>,
          ],
          ["Reason", word(Reason, letter.failure?.reason ?? 0)],
          ...findEach("key", found.keys),
          [
            "Trace",
            /^https?:\/\//.test(found.traceUrl) ? (
              <a href={found.traceUrl} target="_blank" rel="noreferrer">
                {traceId} ↗
              </a>
            ) : (
              findBy("trace", traceId)
            ),
          ],
          ["Message id", findBy("message-id", message?.id)],
          ["Correlation id", findBy("correlation-id", message?.correlationId)],
          ["Fingerprint", letter.failure?.fingerprint],
          ["Origin rests on", restsOn(letter)],
          ["Exchange", origin?.exchange],
          ["Routing key", origin?.routingKey],
          ["Partition", origin?.partitionValue.value?.toString()],
          ["Offset", origin?.offsetValue.value?.toString()],
          ["Consumer", origin?.consumer],
          ["Received", <Time of={letter.receiveTime} exact />],
          ...findEach("label", letter.labels),
          ["Letter id", <code>{letter.id}</code>],
        ]}
      />
    </Card>
  );
}
