// The authorization code flow with PKCE: leaving for the provider, and coming back.
import { baseUrl } from "../route";
import { askTokens, type Client } from "./provider";
import { saveLogin } from "./session";

interface Wish {
  client: Client;
  remember: boolean;
  /** The page to come back to. It never reaches the provider, since it may hold a query. */
  hash: string;
  asksConsent?: boolean;
}

const PENDING = "dlo.signingOn";

const base64Url = (bytes: Uint8Array) =>
  btoa(String.fromCharCode(...bytes))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");

const randomText = () => base64Url(crypto.getRandomValues(new Uint8Array(32)));

export async function beginSignOn(wish: Wish) {
  const { clientId, provider } = wish.client;
  if (!isSecureContext) throw new Error("Single sign-on needs an https:// address for dlo.");
  if (!provider.authorizationUrl) throw new Error("The provider has no page for signing on.");
  const [state, verifier] = [randomText(), randomText()];
  const challenge = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(verifier));
  const url = new URL(provider.authorizationUrl);
  for (const [name, value] of Object.entries({
    response_type: "code",
    client_id: clientId,
    redirect_uri: baseUrl,
    scope: provider.scope,
    state,
    code_challenge: base64Url(new Uint8Array(challenge)),
    code_challenge_method: "S256",
    ...(wish.asksConsent && { prompt: "consent" }),
  }))
    url.searchParams.set(name, value);
  sessionStorage.setItem(PENDING, JSON.stringify({ ...wish, state, verifier }));
  location.assign(url);
}

/** Does nothing unless the provider has just sent the browser here. True if it leaves again. */
export async function finishSignOn() {
  const answer = new URLSearchParams(location.search);
  if (!answer.has("state")) return false;
  const pending = JSON.parse(sessionStorage.getItem(PENDING) ?? "null") as
    (Wish & { state: string; verifier: string }) | null;
  sessionStorage.removeItem(PENDING);
  history.replaceState(null, "", baseUrl + (pending?.hash ?? ""));
  // Or another site could sign this browser on as somebody else.
  if (!pending || answer.get("state") !== pending.state)
    throw new Error("That sign-on was not started in this tab. Try again.");
  const { client, remember, hash } = pending;
  if ((answer.get("iss") ?? client.issuer) !== client.issuer)
    throw new Error("The answer came from another provider.");
  const code = answer.get("code");
  if (!code) {
    const reason = answer.get("error_description") ?? answer.get("error") ?? "no code";
    throw new Error(`The sign-on provider answered: ${reason}`);
  }
  const tokens = await askTokens(client, {
    grant_type: "authorization_code",
    code,
    redirect_uri: baseUrl,
    code_verifier: pending.verifier,
  });
  saveLogin({ ...tokens, client }, remember);
  // Some providers give a refresh token only after a page of consent, and others forbid that page.
  const mayGetOne = !pending.asksConsent && client.provider.scope.includes("offline_access");
  if (tokens.refreshToken || !mayGetOne) return false;
  await beginSignOn({ client, remember, hash, asksConsent: true });
  return true;
}
