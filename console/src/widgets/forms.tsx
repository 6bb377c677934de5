// Dialogs and their fields.
import {
  useEffect,
  useId,
  useRef,
  type ComponentProps,
  type FormEvent,
  type ReactNode,
} from "react";
import { createPortal } from "react-dom";

export function Dialog({
  title,
  onClose,
  children,
}: {
  title: string;
  onClose: () => void;
  children: ReactNode;
}) {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  // Outside its opener, which a refresh may move, and a dialog that is moved stops being modal.
  return createPortal(
    <dialog ref={dialog} onClose={onClose} aria-label={title}>
      <header>
        <h2>{title}</h2>
        <button type="button" onClick={() => dialog.current?.close()}>
          Close
        </button>
      </header>
      {children}
    </dialog>,
    document.body,
  );
}

interface FieldProps extends Omit<ComponentProps<"input">, "onChange" | "value"> {
  label: string;
  hint?: string;
  /** Makes it a text area for code. */
  rows?: number;
  value: string;
  onChange: (value: string) => void;
}

export function Field({ label, hint, rows, value, onChange, placeholder, ...input }: FieldProps) {
  const id = useId();
  const shared = {
    id,
    value,
    placeholder,
    spellCheck: false,
    "aria-describedby": hint && `${id}-hint`,
    onChange: (event: { target: { value: string } }) => onChange(event.target.value),
  };
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {rows ? (
        <textarea rows={rows} {...shared} />
      ) : (
        <input autoComplete="off" {...input} {...shared} />
      )}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

export function Tick({
  label,
  checked,
  onChange,
}: {
  label: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
}) {
  return (
    <label className="tick">
      <input
        type="checkbox"
        checked={checked}
        onChange={(event) => onChange(event.target.checked)}
      />
      {label}
    </label>
  );
}

export function submit(action: () => void) {
  return (event: FormEvent) => {
    event.preventDefault();
    action();
  };
}

export const toggled = <T,>(items: T[], item: T, on: boolean) =>
  on ? [...items, item] : items.filter((other) => other !== item);
