// Offers single sign-on and asks for a token, on a server that needs either.
import { Code } from "@connectrpc/connect";
import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { codeOf, errorText } from "../api/cache";
import { Field, submit, Tick } from "../widgets/forms";
import { Heading } from "../widgets/layout";
import { beginSignOn } from "./flow";
import { fetchOffer } from "./provider";
import { hasStaticToken, isSignedOn, saveToken } from "./session";

function explain(refusal: unknown) {
  const [code, text] = [codeOf(refusal), errorText(refusal)];
  if (hasStaticToken() && code === Code.PermissionDenied)
    return "That token may only report letters. Use a viewer's, an operator's or an admin's.";
  if (hasStaticToken())
    return text.includes("does not know") ? "This server does not know that token." : text;
  if (!isSignedOn()) return undefined;
  return code === Code.Unauthenticated ? `Sign on again: ${text}.` : text;
}

async function signOn(remember: boolean) {
  // dlo may have reached the provider since this page was loaded.
  const offer = await fetchOffer();
  if (!offer?.provider) throw new Error("dlo cannot reach the sign-on provider. Its log says why.");
  const client = { ...offer, provider: offer.provider };
  await beginSignOn({ client, remember, hash: location.hash });
}

export function SignIn({ refusal, failure }: { refusal: unknown; failure?: string }) {
  const [token, setToken] = useState("");
  const [remember, setRemember] = useState(false);
  const offer = useQuery({ queryKey: ["offer"], queryFn: fetchOffer });
  const leaving = useMutation({ mutationFn: signOn });
  const problem = leaving.error?.message ?? failure ?? explain(refusal);
  function signIn() {
    saveToken(token.trim(), remember);
    location.reload();
  }
  return (
    <main className="gate">
      <Heading title="Sign in" under="Dead Letter Office" />
      {!offer.isPending && (
        <form className="stack" onSubmit={submit(signIn)}>
          {problem && (
            <p className="notice bad" role="alert">
              {problem}
            </p>
          )}
          {offer.data && (
            <button
              type="button"
              className="primary"
              autoFocus
              onClick={() => leaving.mutate(remember)}
            >
              Sign on with {new URL(offer.data.issuer).hostname}
            </button>
          )}
          <Field
            label="Token"
            type="password"
            required
            autoFocus={!offer.data}
            pattern="\s*[!-~]+\s*"
            hint="An admin makes one with: dlo token NAME --role operator"
            value={token}
            onChange={setToken}
          />
          <Tick label="Stay signed in on this browser" checked={remember} onChange={setRemember} />
          <button className={offer.data ? undefined : "primary"}>
            {offer.data ? "Sign in with the token" : "Sign in"}
          </button>
        </form>
      )}
    </main>
  );
}
