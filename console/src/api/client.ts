// The generated clients, and the token that they send.
import { createClient, type Interceptor } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";
import { AccessService } from "../gen/dlo/v1/access_service_pb";
import { ArchiveService } from "../gen/dlo/v1/archive_service_pb";
import { DeadLetterService } from "../gen/dlo/v1/dead_letter_service_pb";
import { ReplayService } from "../gen/dlo/v1/replay_service_pb";
import { StatusService } from "../gen/dlo/v1/status_service_pb";
import { TrendService } from "../gen/dlo/v1/trend_service_pb";
import { WatchService } from "../gen/dlo/v1/watch_service_pb";

const TOKEN = "dlo.token";

export const savedToken = () => sessionStorage.getItem(TOKEN) ?? localStorage.getItem(TOKEN);

export function saveToken(token: string, remember: boolean) {
  forgetToken();
  (remember ? localStorage : sessionStorage).setItem(TOKEN, token);
}

export function forgetToken() {
  sessionStorage.removeItem(TOKEN);
  localStorage.removeItem(TOKEN);
}

const identify: Interceptor = (next) => (request) => {
  const token = savedToken();
  if (token) request.header.set("authorization", `Bearer ${token}`);
  request.header.set("dlo-actor", "console");
  return next(request);
};

export const baseUrl = new URL(".", location.href).href;
const transport = createConnectTransport({
  baseUrl,
  useBinaryFormat: true,
  interceptors: [identify],
});

export const api = {
  access: createClient(AccessService, transport),
  archive: createClient(ArchiveService, transport),
  letters: createClient(DeadLetterService, transport),
  replay: createClient(ReplayService, transport),
  status: createClient(StatusService, transport),
  trends: createClient(TrendService, transport),
  watch: createClient(WatchService, transport),
};
