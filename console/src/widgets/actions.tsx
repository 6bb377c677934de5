// One gesture is one action: no double click or held key does a thing twice, or takes it back.
import { useMutation, type UseMutationOptions } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";

/** Longer than a double click, and than it takes to notice that a button has changed. */
const SETTLE_MS = 700;

/** For the whole page, since the first click may put another control under the second. */
export function ignoreRepeats() {
  let first: EventTarget | null = null;
  function control({ target }: Event) {
    const hit = target instanceof Element && target.closest("button, a, label, input, summary");
    return (hit instanceof HTMLLabelElement ? hit.control : hit) || null;
  }
  function swallow(event: Event) {
    event.preventDefault();
    event.stopPropagation();
  }
  function clicked(event: MouseEvent) {
    const hit = control(event);
    if (event.detail <= 1) first = hit;
    else if (hit instanceof HTMLButtonElement || (hit && hit !== first)) swallow(event);
  }
  function pressed(event: KeyboardEvent) {
    if (event.repeat && event.key === "Enter" && control(event)) swallow(event);
  }
  addEventListener("click", clicked, { capture: true });
  addEventListener("keydown", pressed, { capture: true });
}

/** A mutation that is not begun again while it runs. `isPending` comes a render too late for that. */
export function useAction<Result, Input = void>(options: UseMutationOptions<Result, Error, Input>) {
  const mutation = useMutation(options);
  const isRunning = useRef(false);
  function run(input: Input) {
    if (isRunning.current) return;
    isRunning.current = true;
    const end = () => (isRunning.current = false);
    mutation.mutateAsync(input).then(end, end);
  }
  const { data, isPending, error, reset } = mutation;
  return { run, data, isPending, error, reset };
}

/**
 * A button that turns into its opposite, as Pause does. It then rests for a moment, also when a
 * colleague or dlo turned it, so that a click meant for the one is not taken for the other.
 */
export function SwitchButton({
  label,
  meaning = label,
  busy,
  className,
  onClick,
}: {
  label: string;
  /** What it does, where not every change of its label changes that. */
  meaning?: string;
  busy: boolean;
  className?: string;
  /** Without it, the button submits its form. */
  onClick?: () => void;
}) {
  const [settled, setSettled] = useState(meaning);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(meaning), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [meaning]);
  const rests = busy || settled !== meaning;
  // Not `disabled`, which would drop the focus.
  return (
    <button
      className={className}
      aria-disabled={rests}
      onClick={(event) => (rests ? event.preventDefault() : onClick?.())}
    >
      {label}
    </button>
  );
}
