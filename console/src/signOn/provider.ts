// Where to sign on, and asking the provider for tokens.
import { baseUrl } from "../route";

export interface Endpoints {
  scope: string;
  tokenUrl: string;
  authorizationUrl?: string;
  revocationUrl?: string;
}

export interface Offer {
  issuer: string;
  clientId: string;
  /** Which of the provider's tokens dlo takes. */
  bearer: "id_token" | "access_token";
  /** Missing until dlo has reached the provider. */
  provider?: Endpoints;
}

export type Client = Offer & { provider: Endpoints };

export interface Tokens {
  token: string;
  refreshToken?: string;
  /** By this browser's clock, which need not agree with the provider's. */
  renewAt: number;
  expiresAt: number;
}

/** The provider said no, so another try will not help. */
export class Refusal extends Error {}

const PATIENCE_MS = 10_000;
const RENEW_EARLY_MS = 60_000;

/** Null on a server without single sign-on. */
export async function fetchOffer() {
  const response = await fetch(new URL("sign-on", baseUrl));
  if (response.status === 404) return null;
  if (!response.ok) throw new Error(`dlo answered ${response.status}.`);
  return (await response.json()) as Offer;
}

export async function post(client: Client, url: string, fields: Record<string, string>) {
  try {
    return await fetch(url, {
      method: "POST",
      body: new URLSearchParams({ client_id: client.clientId, ...fields }),
      credentials: "omit",
      redirect: "error",
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
  } catch {
    throw new Error(
      `The sign-on provider does not answer, or does not allow calls from ${location.origin}.`,
    );
  }
}

/** NaN for what is not a JWT. dlo checks the token; this only says when to renew it. */
function lifeMs(token: string) {
  try {
    const claims = token.split(".")[1]!.replaceAll("-", "+").replaceAll("_", "/");
    const { exp, iat } = JSON.parse(atob(claims)) as { exp: number; iat?: number };
    return (exp - (iat ?? Date.now() / 1000)) * 1000;
  } catch {
    return NaN;
  }
}

export async function askTokens(client: Client, fields: Record<string, string>): Promise<Tokens> {
  const askedAt = Date.now();
  const response = await post(client, client.provider.tokenUrl, fields);
  const answer = ((await response.json().catch(() => null)) ?? {}) as Partial<
    Record<string, string>
  >;
  if (!response.ok) {
    const reason = answer.error_description ?? answer.error ?? response.status;
    const lasts = response.status < 500 && ![408, 429].includes(response.status);
    throw new (lasts ? Refusal : Error)(`The sign-on provider answered: ${reason}`);
  }
  const token = answer[client.bearer] ?? "";
  const life = lifeMs(token);
  if (Number.isNaN(life))
    throw new Refusal(`The sign-on provider's answer has no ${client.bearer} that is a JWT.`);
  return {
    token,
    // A provider that does not rotate them sends none with a refresh.
    refreshToken: answer.refresh_token ?? fields.refresh_token,
    renewAt: askedAt + life - Math.min(RENEW_EARLY_MS, life / 2),
    expiresAt: askedAt + life,
  };
}
