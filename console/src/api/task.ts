// Work that takes many calls, started by the operator: what it has come to so far, and how it ended.
import { useEffect, useRef, useState } from "react";
import { useAction } from "../widgets/actions";
import { useToast } from "../widgets/Toast";
import { errorText, refresh } from "./cache";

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
  const isShown = useRef(true);
  const toast = useToast();
  useEffect(() => {
    isShown.current = true;
    return () => {
      isShown.current = false;
      reading.current?.abort();
    };
  }, []);
  const task = useAction<T>({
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
    onError(error) {
      if (changes && !isShown.current)
        toast({ text: `It stopped before its end: ${errorText(error)}` });
    },
    onSettled: () => changes && refresh(),
  });
  const { data: result, error, isPending: isRunning, reset } = task;
  return { result, soFar, error, isRunning, reset, start: () => task.run() };
}

export const sumOf = <T>(items: T[], count: (item: T) => bigint) =>
  items.reduce((sum, item) => sum + count(item), 0n);
