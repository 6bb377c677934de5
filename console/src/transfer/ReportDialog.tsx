// Stores one letter by hand, as `dlo report` does.
import { useState } from "react";
import { api } from "../api/client";
import { useTask } from "../api/task";
import { Reason } from "../gen/dlo/v1/letter_pb";
import { go, href } from "../route";
import { Dialog, Field, submit } from "../widgets/forms";
import { TaskButton, Pairs, TaskFooter, type Pair } from "../widgets/tasks";
import { useToast } from "../widgets/Toast";

const LABELS = {
  queue: "Queue",
  broker: "Broker",
  text: "Error",
  type: "Exception type",
  code: "Error code",
  id: "Message id",
  contentType: "Content type",
  body: "Body",
};
type Name = keyof typeof LABELS;

export const ReportButton = () => (
  <TaskButton
    label="Report…"
    needs="ReportDeadLetter"
    dialog={(onClose) => <ReportDialog onClose={onClose} />}
  />
);

function ReportDialog({ onClose }: { onClose: () => void }) {
  const toast = useToast();
  const [typed, setTyped] = useState<Partial<Record<Name, string>>>({});
  const [headers, setHeaders] = useState<Pair[]>([]);
  const [labels, setLabels] = useState<Pair[]>([]);
  // So that trying again after a lost answer stores no second letter.
  const [idempotencyKey] = useState(() => crypto.getRandomValues(new Uint32Array(4)).join("-"));
  const { queue, broker, text, type, code, id, contentType, body } = typed;
  const letter = {
    origin: { queue, broker },
    failure: { text, type, code, reason: text || type ? Reason.ERROR : Reason.MANUAL },
    labels: Object.fromEntries(labels),
    message: {
      id,
      contentType,
      bodyValue: { case: "body" as const, value: new TextEncoder().encode(body) },
      headers: headers.map(([name, value]) => ({ name, value: { case: "text" as const, value } })),
    },
  };
  const task = useTask(() => api.letters.reportDeadLetter({ idempotencyKey, letter }), {
    changes: true,
    onDone(stored) {
      toast({ text: `Stored the letter. ${stored.warning}` });
      go(href.letter(stored.id));
    },
  });
  const field = (name: Name, more?: { rows?: number; required?: boolean }) => (
    <Field
      label={LABELS[name]}
      value={typed[name] ?? ""}
      onChange={(value) => setTyped({ ...typed, [name]: value })}
      {...more}
    />
  );
  return (
    <Dialog title="Report a letter" onClose={onClose}>
      <form className="stack" onSubmit={submit(task.start)}>
        <div className="fields">
          {field("queue", { required: true })}
          {field("broker")}
        </div>
        {field("text")}
        <div className="fields">
          {field("type")}
          {field("code")}
          {field("id")}
          {field("contentType")}
        </div>
        {field("body", { rows: 5 })}
        <Pairs noun="Header" columns={["Header", "Value"]} pairs={headers} onChange={setHeaders} />
        <Pairs noun="Label" columns={["Label", "Value"]} pairs={labels} onChange={setLabels} />
        <TaskFooter task={task} progress="Storing…">
          Store the letter
        </TaskFooter>
      </form>
    </Dialog>
  );
}
