// Starts the console.
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { cache } from "./api/cache";
import { App } from "./App";
import "./styles/base.css";
import "./styles/widgets.css";
import "./styles/pages.css";

createRoot(document.getElementById("root")!).render(
  <QueryClientProvider client={cache}>
    <App />
  </QueryClientProvider>,
);
