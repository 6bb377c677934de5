// What the browser keeps to stay signed in: a static token, or a login that it renews.
import { Code, ConnectError } from "@connectrpc/connect";
import { askTokens, post, Refusal, type Client, type Tokens } from "./provider";

type Login = Tokens & { client: Client };

const TOKEN = "dlo.token";
const LOGIN = "dlo.login";
/** In localStorage, when any tab last signed out. In a tab's own, what that was as it signed in. */
const SIGNED_OUT = "dlo.signedOut";
const RETRY_MS = 15_000;

const read = (key: string) => sessionStorage.getItem(key) ?? localStorage.getItem(key) ?? undefined;

const lastSignOut = () => localStorage.getItem(SIGNED_OUT) ?? "";

function savedLogin(text = read(LOGIN)) {
  try {
    return (JSON.parse(text ?? "null") as Login | null) ?? undefined;
  } catch {
    return undefined;
  }
}

export const hasStaticToken = () => read(TOKEN) !== undefined;
export const isSignedOn = () => savedLogin() !== undefined;

function forget(storage: Storage) {
  for (const key of [TOKEN, LOGIN]) storage.removeItem(key);
}

function save(key: string, value: string, remember: boolean) {
  [sessionStorage, localStorage].forEach(forget);
  (remember ? localStorage : sessionStorage).setItem(key, value);
  if (remember) sessionStorage.removeItem(SIGNED_OUT);
  else sessionStorage.setItem(SIGNED_OUT, lastSignOut());
}

export const saveToken = (token: string, remember: boolean) => save(TOKEN, token, remember);
export const saveLogin = (login: Login, remember: boolean) =>
  save(LOGIN, JSON.stringify(login), remember);

/** A provider may end the login when a refresh token is used twice, so calls and tabs take turns. */
const inTurn = (work: () => Promise<string | undefined>) =>
  navigator.locks.request(LOGIN, work) as Promise<string | undefined>;

/** Gives the token that replaces `stale`; or `stale` itself, if there can be none. */
async function renew(stale: string, wasRefused: boolean) {
  const login = savedLogin();
  const isUsable = () => !wasRefused && Date.now() < (login?.expiresAt ?? 0);
  if (login?.token !== stale || !login.refreshToken) return login?.token;
  if (isUsable() && Date.now() < login.renewAt) return stale;
  const storage = sessionStorage.getItem(LOGIN) ? sessionStorage : localStorage;
  const update = (changes: Partial<Login>) => {
    if (storage.getItem(LOGIN)) storage.setItem(LOGIN, JSON.stringify({ ...login, ...changes }));
  };
  try {
    const fields = { grant_type: "refresh_token", refresh_token: login.refreshToken };
    const tokens = await askTokens(login.client, fields);
    update(tokens);
    return tokens.token;
  } catch (error) {
    if (error instanceof Refusal) update({ refreshToken: undefined });
    else if (isUsable()) update({ renewAt: Math.min(Date.now() + RETRY_MS, login.expiresAt) });
    else throw new ConnectError((error as Error).message, Code.Unavailable);
    return stale;
  }
}

/** The token to send now. `refused` is one that dlo has just turned down. */
export async function currentToken(refused?: string) {
  const login = read(TOKEN) === undefined ? savedLogin() : undefined;
  if (!login) return read(TOKEN);
  const wasRefused = login.token === refused;
  if (!wasRefused && Date.now() < login.renewAt) return login.token;
  return inTurn(() => renew(login.token, wasRefused));
}

/** Forgets what that storage holds, and asks the provider to end its login too. */
async function endSession(storage: Storage) {
  const login = savedLogin(storage.getItem(LOGIN) ?? "null");
  forget(storage);
  const url = login?.client.provider.revocationUrl;
  if (!login?.refreshToken || !url) return;
  const fields = { token: login.refreshToken, token_type_hint: "refresh_token" };
  await post(login.client, url, fields).catch(() => undefined);
}

let endingSharedLogin: Promise<void> | undefined;

/** Signs out every tab of this browser. */
export function signOutEverywhere() {
  endingSharedLogin = endSession(localStorage);
  localStorage.setItem(SIGNED_OUT, new Date().toISOString());
  // The browser tells only the other tabs.
  dispatchEvent(new StorageEvent("storage"));
}

/** Calls `clear` and starts afresh when any tab signs out, or did while this one was away. */
export function onSignOut(clear: () => void) {
  let known = sessionStorage.getItem(SIGNED_OUT) ?? lastSignOut();
  function check() {
    if (known === lastSignOut()) return;
    known = lastSignOut();
    sessionStorage.removeItem(SIGNED_OUT);
    clear();
    void Promise.all([endSession(sessionStorage), endingSharedLogin]).then(() => location.reload());
  }
  for (const event of ["storage", "pageshow", "focus"]) addEventListener(event, check);
  check();
}
