// A message's body as dlo decoded it, or as JSON, text or hex, and its exact bytes to download.
import { useMemo, useState } from "react";
import type { BodyReading } from "../gen/dlo/v1/dead_letter_service_pb";
import { hexDump, indentJson, readable, utf8 } from "../text/bytes";
import { size } from "../text/format";
import { download } from "../transfer/download";
import { Card, Choice } from "../widgets/layout";

const SHOWN_BYTES = 256 * 1024;

/** The ways in which these bytes can be read, best first. */
function viewsOf(body: Uint8Array, decoded = "") {
  const shown = body.subarray(0, SHOWN_BYTES);
  const text = new TextDecoder().decode(shown);
  const json =
    utf8(body) !== undefined && body.length <= SHOWN_BYTES ? indentJson(text) : undefined;
  const views: Record<string, () => string> = {};
  if (decoded)
    views.Decoded = () =>
      (decoded.length <= SHOWN_BYTES && indentJson(decoded)) || decoded.slice(0, SHOWN_BYTES);
  if (json) views.JSON = () => json;
  if (readable(body) === undefined) views.Hex = () => hexDump(shown);
  return { ...views, Text: () => text, Hex: () => hexDump(shown) } as Record<string, () => string>;
}

function describe({ compressions, format, schemaIdValue }: BodyReading) {
  const schema = schemaIdValue.case ? ` with schema ${schemaIdValue.value}` : "";
  return `Decoded from ${[...compressions, format].join(", ")}${schema}.`;
}

interface BodyProps {
  title: string;
  body?: Uint8Array;
  reading?: BodyReading;
  name: string;
  /** These are not the stored bytes, so they get no size and no hex. */
  isMasked?: boolean;
}

export function Body({ title, body, reading, name, isMasked }: BodyProps) {
  const decoded = reading?.text;
  const views = useMemo(() => viewsOf(body ?? new Uint8Array(), decoded), [body, decoded]);
  const options = Object.keys(views).filter((each) => !isMasked || each !== "Hex");
  const [chosen, setView] = useState<string>();
  const view = chosen ?? options[0] ?? "Text";
  if (!body || (!body.length && !decoded))
    return (
      <Card title={title}>
        <p className="quiet">{body ? "It is empty." : "It is null."}</p>
      </Card>
    );
  const tools = (
    <div className="actions">
      <span className="quiet">{isMasked ? "masked" : size(body.length)}</span>
      <Choice label={`${title} as`} options={options} value={view} onChange={setView} />
      <button onClick={() => download([body], `${name}.${views.JSON ? "json" : "bin"}`)}>
        Download
      </button>
      {view === "Decoded" && decoded && !reading.cut && (
        <button
          onClick={() =>
            download([decoded], `${name}-decoded.${reading.format === "text" ? "txt" : "json"}`)
          }
        >
          Download decoded
        </button>
      )}
    </div>
  );
  return (
    <Card title={title} tools={tools}>
      {reading?.problem && <p className="notice warn">Undecoded: {reading.problem}.</p>}
      <pre className={view === "Hex" ? "body hex" : "body"} tabIndex={0}>
        {views[view]?.()}
      </pre>
      {view === "Decoded" && reading && (
        <p className="quiet">
          {describe(reading)}
          {reading.text.length > SHOWN_BYTES && ` This is the first ${size(SHOWN_BYTES)}.`}
        </p>
      )}
      {view !== "Decoded" && body.length > SHOWN_BYTES && (
        <p className="quiet">This is the first {size(SHOWN_BYTES)}. The download has all of it.</p>
      )}
    </Card>
  );
}
