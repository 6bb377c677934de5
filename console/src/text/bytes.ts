// A body as text, as indented JSON and as hex.
const JSON_DEPTH_MAX = 256;
const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s{}[\],:"]+/g;

/** Undefined when the bytes are not UTF-8. */
export function utf8(bytes: Uint8Array) {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

/** Moves only white space: parsing and printing would round a long id and drop a repeated name. */
export function indentJson(text: string) {
  try {
    JSON.parse(text.replace(/^\uFEFF/, ""));
  } catch {
    return undefined;
  }
  let depth = 0;
  let indented = "";
  const newline = () => "\n" + "  ".repeat(depth);
  for (const [token] of text.matchAll(JSON_TOKEN)) {
    if (token === "{" || token === "[") {
      if (++depth > JSON_DEPTH_MAX) return undefined;
      indented += token + newline();
    } else if (token === "}" || token === "]") {
      depth--;
      indented += newline() + token;
    } else if (token === ",") indented += token + newline();
    else indented += token === ":" ? ": " : token;
  }
  return indented;
}

export const hex = (bytes: Uint8Array) =>
  Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join(" ");

export function hexDump(bytes: Uint8Array) {
  const lines = [];
  for (let offset = 0; offset < bytes.length; offset += 16) {
    const row = bytes.subarray(offset, offset + 16);
    const letters = String.fromCharCode(...row).replace(/[^ -~]/g, ".");
    lines.push(`${offset.toString(16).padStart(8, "0")}  ${hex(row).padEnd(47)}  ${letters}`);
  }
  return lines.join("\n");
}

/** A small binary number is valid UTF-8 too, but is made of controls, which show as nothing. */
export function readable(bytes: Uint8Array) {
  const text = utf8(bytes);
  return text && /[^\P{Cc}\t\r\n]/u.test(text) ? undefined : text;
}

export const textOrHex = (bytes: Uint8Array) => readable(bytes) ?? `0x ${hex(bytes)}`;
