// A message's body as JSON, text or hex, and its exact bytes to download.
import { useMemo, useState } from "react";
import { hexDump, indentJson, utf8 } from "../text/bytes";
import { size } from "../text/format";
import { Card, Choice } from "../widgets/layout";

const SHOWN_BYTES = 256 * 1024;

function download(body: Uint8Array, name: string) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([body], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
  URL.revokeObjectURL(link.href);
}

/** The ways in which these bytes can be read, best first. */
function viewsOf(body: Uint8Array) {
  const shown = body.subarray(0, SHOWN_BYTES);
  const text = new TextDecoder().decode(shown);
  const isText = utf8(body) !== undefined;
  const json = isText && body.length <= SHOWN_BYTES ? indentJson(text) : undefined;
  const views: Record<string, () => string> = {};
  if (json) views.JSON = () => json;
  if (!isText) views.Hex = () => hexDump(shown);
  return { ...views, Text: () => text, Hex: () => hexDump(shown) } as Record<string, () => string>;
}

export function Body({ title, body, name }: { title: string; body?: Uint8Array; name: string }) {
  const views = useMemo(() => viewsOf(body ?? new Uint8Array()), [body]);
  const options = Object.keys(views);
  const [view = "Text", setView] = useState(options[0]);
  if (!body?.length)
    return (
      <Card title={title}>
        <p className="quiet">{body ? "It is empty." : "It is null."}</p>
      </Card>
    );
  const tools = (
    <div className="actions">
      <span className="quiet">{size(body.length)}</span>
      <Choice label={`${title} as`} options={options} value={view} onChange={setView} />
      <button onClick={() => download(body, `${name}.${views.JSON ? "json" : "bin"}`)}>
        Download
      </button>
    </div>
  );
  return (
    <Card title={title} tools={tools}>
      <pre className={view === "Hex" ? "body hex" : "body"} tabIndex={0}>
        {views[view]?.()}
      </pre>
      {body.length > SHOWN_BYTES && (
        <p className="quiet">This is the first {size(SHOWN_BYTES)}. The download has all of it.</p>
      )}
    </Card>
  );
}
