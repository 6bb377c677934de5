// A message's headers in their order, each with its type.
import { Container, type Header } from "../gen/dlo/v1/letter_pb";
import { textOrHex } from "../text/bytes";
import { word } from "../text/format";
import { TypedValues } from "./TypedValues";

function typeAndText({ value }: Header): [string, string] {
  switch (value.case) {
    case undefined:
      return ["null", ""];
    case "bytes":
      return ["bytes", textOrHex(value.value)];
    case "container":
      return [word(Container, value.value), ""];
    case "character":
      return ["character", String.fromCharCode(value.value)];
    case "floatBits":
      return ["float", String(new Float32Array(Uint32Array.of(value.value).buffer)[0])];
    case "doubleBits":
      return ["double", String(new Float64Array(BigUint64Array.of(value.value).buffer)[0])];
    case "decimal": {
      const scale = Math.min(value.value.scale, 255);
      const digits = String(value.value.digits).padStart(scale + 1, "0");
      return ["decimal", scale ? `${digits.slice(0, -scale)}.${digits.slice(-scale)}` : digits];
    }
    case "timestamp": {
      const date = new Date(Number(value.value) * 1000).toJSON() as string | null;
      return ["timestamp", date ? `${value.value} (${date})` : String(value.value)];
    }
    default:
      return [value.case, String(value.value)];
  }
}

export function Headers({ headers }: { headers: Header[] }) {
  const values = headers.map((header) => {
    const [type, value] = typeAndText(header);
    return { name: header.name, depth: header.depth, type, value };
  });
  return <TypedValues title="Headers" values={values} />;
}
