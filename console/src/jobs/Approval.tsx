// A job that needs a second person: why, what it would send, and the two answers.
import { useContext } from "react";
import { Caller, useMay } from "../api/caller";
import { api } from "../api/client";
import { ApprovalState, type Job } from "../gen/dlo/v1/replay_service_pb";
import { utf8 } from "../text/bytes";
import { counted } from "../text/format";
import { DialogButton } from "../widgets/forms";
import { Card, Facts, Time } from "../widgets/layout";
import { CommandDialog } from "./CommandDialog";

export function ApprovalCard({ job: { approval, actor } }: { job: Job }) {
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
  if (!may("ApproveJob") || (job.erasure && !may("EraseLetters"))) return null;
  const isAuthor = [job.actor, job.approval?.planner].some(
    (name) => name?.toLowerCase() === caller.toLowerCase(),
  );
  const offered: Answer[] = isAuthor ? ["Withdraw"] : ["Reject", "Approve"];
  const skipped = job.targets.reduce((sum, target) => sum + target.skipCount, 0n);
  const letters = counted(job.total - skipped, "letter");
  const outcome = job.erasure
    ? `${letters} will be erased. This cannot be undone.`
    : `${letters} will be sent, as ${job.actor} planned it.`;
  return offered.map((answer) => (
    <DialogButton
      key={answer}
      className={answer === "Approve" ? "primary" : undefined}
      label={`${answer}…`}
    >
      {(close) => (
        <CommandDialog
          title={`${answer} this job?`}
          label={`${answer} the job`}
          command={(note) => ANSWERS[answer](job.id, note)}
          onClose={close}
        >
          <p>{answer === "Approve" ? outcome : "It is cancelled. Its letters stay as they are."}</p>
        </CommandDialog>
      )}
    </DialogButton>
  ));
}
