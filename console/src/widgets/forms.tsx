// Dialogs and their fields.
import {
  useEffect,
  useId,
  useRef,
  useState,
  type ChangeEvent,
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
  useEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>("[data-autofocus]")?.focus();
    // After Back, the page behind it shows other letters than those that it would change.
    const close = () => dialog.current?.close();
    addEventListener("popstate", close);
    // The browser gives the focus back only to a dialog that is closed, not one that is removed.
    return () => {
      removeEventListener("popstate", close);
      if (opener instanceof HTMLElement) opener.focus({ preventScroll: true });
    };
  }, []);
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

/** Its dialog exists only while it is open, so nothing that was typed there outlives it. */
export function DialogButton({
  label,
  className,
  onOpen,
  children,
}: {
  label: string;
  className?: string;
  onOpen?: () => void;
  children: (close: () => void) => ReactNode;
}) {
  const [isOpen, setOpen] = useState(false);
  function open() {
    onOpen?.();
    setOpen(true);
  }
  return (
    <>
      <button type="button" className={className} onClick={open}>
        {label}
      </button>
      {isOpen && children(() => setOpen(false))}
    </>
  );
}

export function Labelled({
  label,
  hint,
  children,
}: {
  label: string;
  hint?: string;
  children: (names: { id: string; "aria-describedby"?: string }) => ReactNode;
}) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ id, "aria-describedby": hint && `${id}-hint` })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

interface FieldProps extends Omit<ComponentProps<"input">, "onChange" | "value"> {
  label: string;
  hint?: string;
  /** Makes it a text area for code. */
  rows?: number;
  value: string;
  onChange: (value: string, cursor: number) => void;
}

export function Field({ label, hint, rows, value, onChange, autoFocus, ...input }: FieldProps) {
  const shared = {
    value,
    placeholder: input.placeholder,
    spellCheck: false,
    // React's own autoFocus comes before a dialog is shown, and so does nothing in one.
    "data-autofocus": autoFocus || undefined,
    onChange: ({ target }: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>) =>
      onChange(target.value, target.selectionEnd ?? target.value.length),
  };
  return (
    <Labelled label={label} hint={hint}>
      {(names) =>
        rows ? (
          <textarea rows={rows} {...shared} {...names} />
        ) : (
          <input
            autoComplete="off"
            ref={autoFocus ? focusOnPage : undefined}
            {...input}
            {...shared}
            {...names}
          />
        )
      }
    </Labelled>
  );
}

function focusOnPage(input: HTMLInputElement | null) {
  if (!input?.closest("dialog")) input?.focus();
}

export function NoteField(note: Pick<FieldProps, "value" | "onChange">) {
  return <Field label="Note" placeholder="Why, for the audit log" {...note} />;
}

export interface ChosenFile {
  content: Uint8Array;
  /** Tells it from the files that this field had before. */
  turn: number;
}

export function FileField({
  label,
  hint,
  required,
  onChange,
}: {
  label: string;
  hint?: string;
  required?: boolean;
  onChange: (file?: ChosenFile) => void;
}) {
  const turns = useRef(0);
  async function read(input: HTMLInputElement) {
    const turn = ++turns.current;
    const buffer = await input.files?.[0]?.arrayBuffer().catch(() => undefined);
    if (turn !== turns.current) return;
    // It must not show the name of a file that could not be read.
    if (!buffer) input.value = "";
    onChange(buffer && { content: new Uint8Array(buffer), turn });
  }
  return (
    <Labelled label={label} hint={hint}>
      {(names) => (
        <input
          type="file"
          required={required}
          onChange={({ target }) => void read(target)}
          {...names}
        />
      )}
    </Labelled>
  );
}

/** `none` is the text of the empty value. A value that is not among the options is shown too. */
export function Select({
  label,
  none,
  options,
  value,
  onChange,
}: {
  label: string;
  none: string;
  options: string[];
  value: string;
  onChange: (value: string) => void;
}) {
  return (
    <Labelled label={label}>
      {(names) => (
        <select value={value} onChange={({ target }) => onChange(target.value)} {...names}>
          {[...new Set(["", ...options, value])].map((option) => (
            <option key={option} value={option}>
              {option || none}
            </option>
          ))}
        </select>
      )}
    </Labelled>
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
