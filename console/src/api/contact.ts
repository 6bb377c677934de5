// Whether dlo answers, found out by a small call that does not wait for the store.
import { useQuery } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import { recover } from "./cache";
import { api } from "./client";

const EVERY_MS = 2000;
const PATIENCE_MS = 5000;

export function useContact() {
  const [startMs] = useState(Date.now);
  const { data, error, dataUpdatedAt } = useQuery({
    queryKey: ["contact"],
    queryFn: ({ signal }) => api.status.getStatus({}, { signal, timeoutMs: PATIENCE_MS }),
    refetchInterval: EVERY_MS,
    // So that there is something to show beside an error, which a retry would otherwise clear.
    initialData: null,
    initialDataUpdatedAt: startMs,
  });
  const problem = data && !data.ready ? data.problem : undefined;
  const isWell = !error && problem === undefined;
  const wasWell = useRef(true);
  useEffect(() => {
    if (isWell && !wasWell.current) recover();
    wasWell.current = isWell;
  }, [isWell]);
  return { error, problem, lastAnswer: new Date(dataUpdatedAt) };
}
