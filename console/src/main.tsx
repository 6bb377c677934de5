// Starts the console.
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { cache } from "./api/cache";
import { App } from "./App";
import { finishSignOn } from "./signOn/flow";
import { onSignOut } from "./signOn/session";
import { ignoreRepeats } from "./widgets/actions";
import { Heading } from "./widgets/layout";
import "./styles/base.css";
import "./styles/widgets.css";
import "./styles/pages.css";
import "./styles/actions.css";
import "./styles/inspect.css";

ignoreRepeats();

const root = createRoot(document.getElementById("root")!);

function start(failure?: string) {
  root.render(
    <QueryClientProvider client={cache}>
      <App failure={failure} />
    </QueryClientProvider>,
  );
  // The screen is cleared first, since ending the login and reloading both wait for a server.
  onSignOut(() =>
    root.render(
      <main className="gate">
        <Heading title="Signed out" />
      </main>,
    ),
  );
}

finishSignOn().then(
  (isLeaving) => isLeaving || start(),
  (error: Error) => start(error.message),
);
