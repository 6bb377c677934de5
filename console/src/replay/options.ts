// The choices that a plan is made from, as they are typed and as the server takes them.
import { timestampFromDate } from "@bufbuild/protobuf/wkt";
import type { Inclusion } from "../gen/dlo/v1/replay_service_pb";
import type { ChosenFile } from "../widgets/forms";

export const STARTS = ["Now", "After a while", "At a time"] as const;

const NO_TEXTS = {
  limit: "",
  oncePer: "",
  orderBy: "",
  per: "",
  to: "",
  broker: "",
  maxDepth: "",
  afterMinutes: "",
  at: "",
  patch: "",
  fixer: "",
  setHeaders: "",
  removeHeaders: "",
};
export type TextOption = keyof typeof NO_TEXTS;

export interface Options extends Record<TextOption, string> {
  verb: "Replay" | "Copy" | "Return";
  start: (typeof STARTS)[number];
  include: Inclusion[];
  /** The edited body, with its own line ends. */
  body?: string;
  bodyFile?: ChosenFile;
}

export const NO_OPTIONS: Options = { ...NO_TEXTS, verb: "Replay", start: "Now", include: [] };

/** The same for the same choices. A file stands in it by its turn, not by its bytes. */
export const keyOf = ({ body, bodyFile, ...others }: Options) =>
  JSON.stringify([others, body, bodyFile?.turn]);

const lines = (text: string) => text.split("\n").filter((line) => line.trim());

function repairOf({ body, bodyFile, patch, fixer, removeHeaders }: Options) {
  const value = bodyFile?.content ?? (body === undefined ? body : new TextEncoder().encode(body));
  return {
    bodyValue: value && { case: "body" as const, value },
    patch: patch.trim(),
    fixer: fixer.trim(),
    removeHeaders: lines(removeHeaders),
  };
}

/** As fields of a PlanReplayRequest. */
export function planFields(options: Options) {
  const { start, verb } = options;
  return {
    limit: BigInt(Number(options.limit)),
    oncePer: options.oncePer.trim(),
    orderBy: options.orderBy.trim(),
    per: options.per.trim(),
    to: options.to.trim(),
    broker: options.broker.trim(),
    // Part of the plan, which warns when a broker tells no depth.
    pace: { maxDepth: BigInt(Number(options.maxDepth)) },
    after:
      start === "After a while"
        ? { seconds: BigInt(Math.round(60 * Number(options.afterMinutes))) }
        : undefined,
    at: start === "At a time" ? timestampFromDate(new Date(options.at)) : undefined,
    copy: verb === "Copy",
    returnToSource: verb === "Return",
    include: options.include,
    repair: repairOf(options),
    setHeaderLines: lines(options.setHeaders),
  };
}
