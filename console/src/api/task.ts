// Work that takes many calls, started by the operator: what it has come to so far, and how it ended.
import { useMutation } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import { refresh } from "./cache";

export interface Step<T> {
  /** Shows what the pages so far add up to. */
  report: (soFar: T) => void;
  signal: AbortSignal;
}

interface Options<T> {
  /** It changes letters, so it goes on when its dialog closes. A read stops then. */
  changes?: boolean;
  onDone?: (result: T) => void;
}

export function useTask<T>(run: (step: Step<T>) => Promise<T>, options: Options<T> = {}) {
  const { changes, onDone } = options;
  const [soFar, setSoFar] = useState<T>();
  const reading = useRef<AbortController>(undefined);
  useEffect(() => () => reading.current?.abort(), []);
  const task = useMutation({
    async mutationFn() {
      const running = new AbortController();
      const { signal } = running;
      if (!changes) reading.current = running;
      // Closing the tab would leave it half done.
      else addEventListener("beforeunload", (event) => event.preventDefault(), { signal });
      setSoFar(undefined);
      try {
        return await run({ report: (sum) => setSoFar({ ...sum }), signal });
      } finally {
        running.abort();
      }
    },
    onSuccess: (result) => onDone?.(result),
    onSettled: () => changes && refresh(),
  });
  const { data: result, error, isPending: isRunning, reset } = task;
  return { result, soFar, error, isRunning, reset, start: () => task.mutate() };
}

export const sumOf = <T>(items: T[], count: (item: T) => bigint) =>
  items.reduce((sum, item) => sum + count(item), 0n);
