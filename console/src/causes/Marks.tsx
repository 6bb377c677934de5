// What stands out about a cause.
import { timestampMs } from "@bufbuild/protobuf/wkt";
import type { Cause } from "../gen/dlo/v1/letter_pb";
import { Badge } from "../widgets/layout";

const NEW_FOR_MS = 24 * 3_600_000;

export function Marks({ cause }: { cause: Cause }) {
  const isNew = cause.createTime && Date.now() - timestampMs(cause.createTime) < NEW_FOR_MS;
  return (
    <>
      {cause.regressed ? (
        <Badge tone="bad">regressed</Badge>
      ) : (
        isNew && <Badge tone="accent">new</Badge>
      )}
      {cause.muted && <Badge>muted</Badge>}
    </>
  );
}
