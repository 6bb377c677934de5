// An OpenID provider on loopback: `node provider.js FOLDER`. tests/harness/provider.py runs it.
// It reads FOLDER/settings.json again for each request, but takes `port` and `keys` only once.
import { createPrivateKey, generateKeyPairSync } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import Provider from "oidc-provider";

const folder = process.argv[2];
const readSettings = () => JSON.parse(readFileSync(`${folder}/settings.json`));
let settings = readSettings();
const trueNow = Date.now;
Date.now = () => trueNow() + settings.daysAhead * 86_400_000;

// A key outlives a restart. Its id says what kind it is.
function keyOf(kid) {
  const file = `${folder}/${kid}.pem`;
  if (!existsSync(file)) {
    // As PEM, because Node can deadlock when it exports a key that it has just made as a JWK.
    const privateKeyEncoding = { type: "pkcs8", format: "pem" };
    const { privateKey } = kid.startsWith("ec")
      ? generateKeyPairSync("ec", { namedCurve: "P-256", privateKeyEncoding })
      : generateKeyPairSync("rsa", { modulusLength: 2048, privateKeyEncoding });
    writeFileSync(file, privateKey);
  }
  return { ...createPrivateKey(readFileSync(file)).export({ format: "jwk" }), kid, use: "sig" };
}

// A native client may come back to any port of the loopback address.
const clientOf = (id, algorithm) => ({
  client_id: id,
  application_type: "native",
  token_endpoint_auth_method: "none",
  redirect_uris: ["http://127.0.0.1/"],
  grant_types: [
    "authorization_code",
    "refresh_token",
    "urn:ietf:params:oauth:grant-type:device_code",
  ],
  id_token_signed_response_alg: algorithm,
});

// The library's own pages load fonts from the internet.
const page = (body) => `<!doctype html><title>Provider</title><link rel=icon href=data:,>${body}`;
const showForm = (context, form) => (context.body = page(form));

const provider = new Provider(settings.issuer, {
  clients: [clientOf("dlo", "RS256"), clientOf("pss", "PS256"), clientOf("curve", "ES256")],
  jwks: { keys: settings.keys.map(keyOf) },
  cookies: { keys: ["only for tests"] },
  claims: { openid: ["sub"], profile: ["preferred_username"], groups: ["groups"] },
  conformIdTokenClaims: false,
  clientBasedCORS: () => true,
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...settings.people[sub] }) }),
  extraTokenClaims: (_, token) => settings.people[token.accountId],
  renderError: (context, { error }) => (context.body = page(error)),
  ttl: { IdToken: 300, AccessToken: 300, DeviceCode: 600 },
  features: {
    devInteractions: { enabled: false },
    revocation: { enabled: true },
    deviceFlow: {
      enabled: true,
      userCodeInputSource: showForm,
      userCodeConfirmSource: showForm,
      successSource: (context) => (context.body = page("Done")),
    },
    resourceIndicators: {
      enabled: true,
      defaultResource: () => "urn:dlo",
      useGrantedResource: () => true,
      getResourceServerInfo: () => ({ scope: "", audience: "dlo-api", accessTokenFormat: "jwt" }),
    },
  },
});

// One page both signs a person on and takes their consent.
async function interact(context) {
  const { params } = await provider.interactionDetails(context.req, context.res);
  const accountId = context.query.person;
  if (accountId === undefined) {
    context.body = page("<form><input name=person aria-label=Person><button>Go on</button></form>");
    return;
  }
  let result = { error: "access_denied", error_description: "no such person" };
  if (settings.people[accountId]) {
    const grant = new provider.Grant({ accountId, clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    grant.addResourceScope("urn:dlo", "");
    result = { login: { accountId }, consent: { grantId: await grant.save() } };
  }
  context.redirect(await provider.interactionResult(context.req, context.res, result));
}

provider.use(async (context, next) => {
  settings = readSettings();
  if (settings.isDown) return context.req.socket.destroy();
  console.log(`asked ${context.path}`);
  if (context.path.startsWith("/interaction/")) return interact(context);
  await next();
  // Without this, each `dlo login` would wait five seconds before it first asks.
  if (context.body?.device_code) context.body.interval = 1;
});

const { certificate, key } = settings;
const server = certificate
  ? https.createServer({ cert: readFileSync(certificate), key: readFileSync(key) })
  : http.createServer();
server.on("request", provider.callback());
server.listen(settings.port, "127.0.0.1", () => console.log("ready for requests"));
