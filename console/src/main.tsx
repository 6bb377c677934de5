// Starts the console.
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { cache } from "./api/cache";
import { App } from "./App";
import { finishSignOn } from "./signOn/flow";
import "./styles/base.css";
import "./styles/widgets.css";
import "./styles/pages.css";

function render(failure?: string) {
  createRoot(document.getElementById("root")!).render(
    <QueryClientProvider client={cache}>
      <App failure={failure} />
    </QueryClientProvider>,
  );
}

finishSignOn().then(
  (isLeaving) => isLeaving || render(),
  (error: Error) => render(error.message),
);
