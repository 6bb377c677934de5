// A job that needs a second person: why, what it would send, and the two answers.
import { useMutation } from "@tanstack/react-query";
import { useContext, useState } from "react";
import { refresh } from "../api/cache";
import { Caller, useMay } from "../api/caller";
import { api } from "../api/client";
import { ApprovalState, Inclusion, type Job } from "../gen/dlo/v1/replay_service_pb";
import { utf8 } from "../text/bytes";
import { counted, word } from "../text/format";
import { Dialog, Field } from "../widgets/forms";
import { Card, Facts, Time } from "../widgets/layout";
import { Problem } from "../widgets/states";

export function ApprovalCard({ job: { approval, actor, include } }: { job: Job }) {
  if (!approval) return null;
  const { repair, unsummedCount } = approval;
  const body = repair?.bodyValue.case && repair.bodyValue.value;
  const unknown = unsummedCount
    ? `, without ${counted(unsummedCount, "letter")} whose amount is not known`
    : "";
  return (
    <Card title="Approval">
      <Facts
        of={[
          ["Needed because", approval.reason],
          ["Planned by", approval.planner !== actor && approval.planner],
          ["Asked", <Time of={approval.requestTime} exact />],
          ["Sum", approval.sum && `${approval.sum} of ${approval.sumField}${unknown}`],
          ["Includes", include.map((hazard) => word(Inclusion, hazard)).join(", ")],
          ["New body", body && <code>{utf8(body) ?? counted(body.length, "byte")}</code>],
          ["Patch", repair?.patch && <code>{repair.patch}</code>],
          [
            "Sets",
            !!repair?.setHeaders.length &&
              repair.setHeaders.map(({ name, text }, index) => (
                <div key={index}>
                  {name}: {text}
                </div>
              )),
          ],
          [
            "Expires",
            approval.state === ApprovalState.WAITING && <Time of={approval.expireTime} exact />,
          ],
          [
            approval.state === ApprovalState.APPROVED ? "Approved by" : "Rejected by",
            approval.approver,
          ],
          ["Their note", approval.note],
        ]}
      />
    </Card>
  );
}

const ANSWERS = {
  Approve: (id: string, note: string) => api.replay.approveJob({ id, note }),
  Reject: (id: string, note: string) => api.replay.rejectJob({ id, note }),
  Withdraw: (id: string, note: string) => api.replay.cancelJob({ id, note }),
};
type Answer = keyof typeof ANSWERS;

/** Its authors can only withdraw it. The server decides who they are; this only spares a refusal. */
export function ApprovalControls({ job }: { job: Job }) {
  const caller = useContext(Caller)?.name ?? "";
  const may = useMay();
  const [asking, setAsking] = useState<Answer>();
  const [note, setNote] = useState("");
  const answering = useMutation({
    mutationFn: (answer: Answer): Promise<unknown> => ANSWERS[answer](job.id, note),
    onSuccess: () => setAsking(undefined),
    onSettled: refresh,
  });
  if (!may("ApproveJob") || (job.erasure && !may("EraseLetters"))) return null;
  const isAuthor = [job.actor, job.approval?.planner].some(
    (name) => name?.toLowerCase() === caller.toLowerCase(),
  );
  const offered: Answer[] = isAuthor ? ["Withdraw"] : ["Reject", "Approve"];
  const letters = counted(job.total, "letter");
  const outcome = job.erasure
    ? `${letters} will be erased. This cannot be undone.`
    : `${letters} will be sent, as ${job.actor} planned it.`;
  return (
    <>
      {offered.map((answer) => (
        <button
          key={answer}
          className={answer === "Approve" ? "primary" : undefined}
          onClick={() => {
            answering.reset();
            setAsking(answer);
          }}
        >
          {answer}…
        </button>
      ))}
      {asking && (
        <Dialog title={`${asking} this job?`} onClose={() => setAsking(undefined)}>
          <p>{asking === "Approve" ? outcome : "It is cancelled. Its letters stay as they are."}</p>
          <Field
            label="Note"
            placeholder="Why, for the audit log"
            value={note}
            onChange={setNote}
          />
          <Problem error={answering.error} />
          <footer>
            <button
              className="primary"
              disabled={answering.isPending}
              onClick={() => answering.mutate(asking)}
            >
              {asking} the job
            </button>
          </footer>
        </Dialog>
      )}
    </>
  );
}
