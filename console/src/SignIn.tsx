// Asks for a token, on a server that has them.
import { Code } from "@connectrpc/connect";
import { useState } from "react";
import { codeOf } from "./api/cache";
import { savedToken, saveToken } from "./api/client";
import { Field, submit, Tick } from "./widgets/forms";
import { Heading } from "./widgets/layout";

export function SignIn({ refusal }: { refusal: unknown }) {
  const [token, setToken] = useState("");
  const [remember, setRemember] = useState(false);
  function signIn() {
    saveToken(token.trim(), remember);
    location.reload();
  }
  return (
    <main className="gate">
      <Heading title="Sign in" under="Dead Letter Office" />
      <form className="stack" onSubmit={submit(signIn)}>
        {savedToken() && (
          <p className="notice bad" role="alert">
            {codeOf(refusal) === Code.PermissionDenied
              ? "That token may only report letters. Use a viewer's, an operator's or an admin's."
              : "This server does not know that token."}
          </p>
        )}
        <Field
          label="Token"
          type="password"
          required
          autoFocus
          pattern="\s*[!-~]+\s*"
          hint="An admin makes one with: dlo token NAME --role operator"
          value={token}
          onChange={setToken}
        />
        <Tick label="Stay signed in on this browser" checked={remember} onChange={setRemember} />
        <button className="primary">Sign in</button>
      </form>
    </main>
  );
}
