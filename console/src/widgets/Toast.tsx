// Says what was just done, and offers to take it back. It stays until it is dismissed.
import { createContext, useContext, useState, type ReactNode } from "react";
import { errorText, refresh } from "../api/cache";
import { useAction } from "./actions";

interface Toast {
  text: string;
  /** Resolves to what to say next. */
  undo?: () => Promise<string>;
}

const Show = createContext<(toast: Toast) => void>(() => {});

export const useToast = () => useContext(Show);

export function Toasts({ children }: { children: ReactNode }) {
  const [toast, setToast] = useState<Toast>();
  const undoing = useAction({
    mutationFn: (undo: () => Promise<string>) => undo(),
    onSuccess: (text) => setToast({ text }),
    onError: (error, undo) => setToast({ text: `Could not undo: ${errorText(error)}`, undo }),
    onSettled: refresh,
  });
  const undo = toast?.undo;
  return (
    <Show value={setToast}>
      {children}
      <div role="status">
        {toast && (
          <div className="toast">
            <span>{toast.text}</span>
            {undo && (
              <button disabled={undoing.isPending} onClick={() => undoing.run(undo)}>
                Undo
              </button>
            )}
            <button onClick={() => setToast(undefined)}>Dismiss</button>
          </div>
        )}
      </div>
    </Show>
  );
}
