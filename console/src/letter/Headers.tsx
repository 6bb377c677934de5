// A message's headers in their order, each with its type.
import type { HeaderTexts } from "../gen/dlo/v1/dead_letter_service_pb";
import { Container, type Header } from "../gen/dlo/v1/letter_pb";
import { textOrHex } from "../text/bytes";
import { word } from "../text/format";
import { TypedValues } from "./TypedValues";

/** `text` is how the server spells the value, and so how a query finds it. */
function typeAndText({ value }: Header, text = ""): [string, string] {
  switch (value.case) {
    case undefined:
      return ["null", ""];
    case "text":
      return ["text", value.value];
    case "bytes":
      return ["bytes", textOrHex(value.value)];
    case "container":
      return [word(Container, value.value), ""];
    case "timestamp": {
      const date = new Date(Number(value.value) * 1000).toJSON() as string | null;
      return ["timestamp", date ? `${text} (${date})` : text];
    }
    default:
      return [value.case.replace("Bits", ""), text];
  }
}

interface Props {
  title?: string;
  headers: Header[];
  texts?: HeaderTexts;
}

export function Headers({ title = "Headers", headers, texts }: Props) {
  const values = headers.map((header, index) => {
    const [type, value] = typeAndText(header, texts?.texts[index]);
    return { name: header.name, depth: header.depth, type, value };
  });
  return <TypedValues title={title} values={values} />;
}
