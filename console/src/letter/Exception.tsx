// A failure, with the frames of frameworks folded away.
import type { Failure } from "../gen/dlo/v1/letter_pb";
import { counted } from "../text/format";
import { foldFrames } from "../text/frames";
import { Card } from "../widgets/layout";

export function Exception(props: { failure: Failure; frameworkLines: number[] }) {
  const { type, text, code, stackTrace } = props.failure;
  if (!type && !text && !code && !stackTrace) return null;
  return (
    <Card title="Exception" tools={code && <code className="quiet">code {code}</code>}>
      <div>
        <b>{type}</b>
        <p className="lines">{text}</p>
      </div>
      {stackTrace && (
        <div className="trace">
          {foldFrames(stackTrace, props.frameworkLines).map(({ framework, frames }, index) => {
            const lines = <pre key={index}>{frames.join("\n")}</pre>;
            return framework ? (
              <details key={index}>
                <summary>{counted(frames.length, "framework frame")}</summary>
                {lines}
              </details>
            ) : (
              lines
            );
          })}
        </div>
      )}
    </Card>
  );
}
