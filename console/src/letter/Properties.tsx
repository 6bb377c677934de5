// A message's properties, found by walking its schema, so that none of any broker is forgotten.
import { isMessage, type DescField } from "@bufbuild/protobuf";
import { isReflectMessage, reflect, type ReflectMessage } from "@bufbuild/protobuf/reflect";
import { TimestampSchema } from "@bufbuild/protobuf/wkt";
import type { ReactNode } from "react";
import { MessageSchema, SourceSchema, type Message, type Source } from "../gen/dlo/v1/letter_pb";
import { textOrHex } from "../text/bytes";
import { Card, Facts, Time } from "../widgets/layout";

const spaced = (name: string) => name.replaceAll("_", " ");
const labelOf = ({ name }: DescField) => spaced(name).replace(/^./, (first) => first.toUpperCase());

/** Undefined for a message within, which is shown by itself. */
function valueOf(field: DescField, value: unknown): ReactNode {
  if (isReflectMessage(value))
    return isMessage(value.message, TimestampSchema) ? (
      <Time of={value.message} exact />
    ) : undefined;
  if (value instanceof Uint8Array) return textOrHex(value) || "(empty)";
  if (typeof value === "boolean") return value ? "yes" : "no";
  const named = field.enum?.values.find(({ number }) => number === value);
  return named ? spaced(named.localName.toLowerCase()) : String(value);
}

function factsOf(message: ReflectMessage, shownElsewhere: string[] = []) {
  return message.fields
    .filter((field) => message.isSet(field) && !shownElsewhere.includes(field.name))
    .flatMap((field) => {
      const values = field.fieldKind === "list" ? [...message.get(field)] : [message.get(field)];
      return values.map((value): [string, ReactNode] => [labelOf(field), valueOf(field, value)]);
    })
    .filter(([, value]) => value !== undefined);
}

interface Props {
  title?: string;
  message: Message;
  /** By their names in the schema. */
  shownElsewhere?: string[];
}

export function Properties({ title = "Properties", message, shownElsewhere = [] }: Props) {
  const all = reflect(MessageSchema, message);
  const common = factsOf(all, ["body", "headers", ...shownElsewhere]);
  const ofBrokers = all.fields
    .filter((field) => field.fieldKind === "message" && field.message !== TimestampSchema)
    .map((field) => ({ name: field.name, facts: factsOf(all.get(field) as ReflectMessage) }))
    .filter(({ facts }) => facts.length > 0);
  if (common.length + ofBrokers.length === 0) return null;
  return (
    <Card title={title}>
      {common.length > 0 && <Facts of={common} />}
      {ofBrokers.map(({ name, facts }) => (
        <div key={name}>
          <h3 className="group">{name}</h3>
          <Facts of={facts} />
        </div>
      ))}
    </Card>
  );
}

export function DrainedFrom({ source, children }: { source: Source; children?: ReactNode }) {
  return (
    <Card title="Drained from" tools={children}>
      <Facts of={factsOf(reflect(SourceSchema, source), ["defect", "origin_basis"])} />
    </Card>
  );
}
