// A message's headers in their order, each with its type.
import { Container, type Header } from "../gen/dlo/v1/letter_pb";
import { textOrHex } from "../text/bytes";
import { word } from "../text/format";
import { Card, Table } from "../widgets/layout";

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
  return (
    <Card title="Headers">
      {headers.length === 0 ? (
        <p className="quiet">It has none.</p>
      ) : (
        <Table label="Headers" columns={["Name", "Type", "Value"]}>
          {headers.map((header, index) => {
            const [type, text] = typeAndText(header);
            return (
              <tr key={index} className="header">
                <td style={{ paddingLeft: `${Math.min(header.depth, 8)}rem` }}>
                  <code>{header.name || "–"}</code>
                </td>
                <td className="quiet">{type}</td>
                <td>
                  {text.length > 500 ? (
                    <details>
                      <summary>{text.slice(0, 80)}…</summary>
                      <code className="lines">{text}</code>
                    </details>
                  ) : (
                    <code className="lines">{text}</code>
                  )}
                </td>
              </tr>
            );
          })}
        </Table>
      )}
    </Card>
  );
}
