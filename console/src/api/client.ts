// The generated clients, the token that they send, and their deadlines.
import {
  Code,
  ConnectError,
  createClient,
  type Interceptor,
  type Transport,
} from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";
import { AccessService } from "../gen/dlo/v1/access_service_pb";
import { ArchiveService } from "../gen/dlo/v1/archive_service_pb";
import { DeadLetterService } from "../gen/dlo/v1/dead_letter_service_pb";
import { DialectService } from "../gen/dlo/v1/dialect_service_pb";
import { ExplainService } from "../gen/dlo/v1/explain_service_pb";
import { ReplayService } from "../gen/dlo/v1/replay_service_pb";
import { StatusService } from "../gen/dlo/v1/status_service_pb";
import { TotalsService } from "../gen/dlo/v1/totals_service_pb";
import { TrendService } from "../gen/dlo/v1/trend_service_pb";
import { WatchService } from "../gen/dlo/v1/watch_service_pb";
import { baseUrl } from "../route";
import { currentToken } from "../signOn/session";
import { isUnanswered } from "./cache";

const DEADLINE_MS = 30_000;
const LONG_DEADLINE_MS = 3_600_000;
/** One call of these may rightly take minutes. Meanwhile `useContact` notices a frozen server. */
const LONG =
  /^(PlanReplay|StartReplay|GetJobBalance|\w+Archive|(Export|Import|Restore|Erase)Letters)$/;
const CHANGES_NOTHING = /^(Get|List|Search|Count|Explain|Export|Verify|Test|Plan|Suggest|Parse)/;

const identify: Interceptor = (next) => async (request) => {
  const send = (token: string | undefined) => {
    if (token) request.header.set("authorization", `Bearer ${token}`);
    return next(request);
  };
  request.header.set("dlo-actor", "console");
  const token = await currentToken();
  try {
    return await send(token);
  } catch (error) {
    if (!token || ConnectError.from(error).code !== Code.Unauthenticated) throw error;
    // A call that was refused for its token has done nothing, so it is safe to repeat.
    const renewed = await currentToken(token);
    if (!renewed || renewed === token) throw error;
    return send(renewed);
  }
};

const wire = createConnectTransport({ baseUrl, useBinaryFormat: true, interceptors: [identify] });

const transport: Transport = {
  ...wire,
  async unary(method, signal, timeoutMs, header, input, context) {
    timeoutMs ??= LONG.test(method.name) ? LONG_DEADLINE_MS : DEADLINE_MS;
    try {
      return await wire.unary(method, signal, timeoutMs, header, input, context);
    } catch (error) {
      const isDryRun = "dryRun" in input && !!input.dryRun;
      if (!isUnanswered(error) || isDryRun || CHANGES_NOTHING.test(method.name)) throw error;
      throw new ConnectError(
        "dlo does not answer, so this may or may not have been done. Look before you repeat it.",
        Code.Unknown,
      );
    }
  },
};

export const api = {
  access: createClient(AccessService, transport),
  archive: createClient(ArchiveService, transport),
  dialects: createClient(DialectService, transport),
  explain: createClient(ExplainService, transport),
  letters: createClient(DeadLetterService, transport),
  replay: createClient(ReplayService, transport),
  status: createClient(StatusService, transport),
  totals: createClient(TotalsService, transport),
  trends: createClient(TrendService, transport),
  watch: createClient(WatchService, transport),
};
