import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

interface Props {
  title: string;
  onClose(): void;
  children: ComponentChildren;
}

/** The browser's modal dialog: it holds the focus, closes on Escape, and gives the focus back. */
export function Dialog({ title, onClose, children }: Props): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog
      ref={dialog}
      aria-label={title}
      onClose={onClose}
      onCancel={(event) => dialog.current?.ariaBusy === 'true' && event.preventDefault()}
    >
      <div class="stack" aria-live="polite">
        <h2>{title}</h2>
        {children}
      </div>
    </dialog>
  );
}

/** Keeps the element's dialog open and untouched, since leaving it would stop nothing and hide the outcome. */
export async function whileBusy<Result>(element: Element, work: () => Promise<Result>): Promise<Result> {
  const dialog = element.closest('dialog') as HTMLDialogElement;
  const content = dialog.firstElementChild as HTMLElement;
  [dialog.ariaBusy, content.inert] = ['true', true];
  try {
    return await work();
  } finally {
    [dialog.ariaBusy, content.inert] = ['false', false];
    dialog.focus();
  }
}

export function CloseButton({ children }: { children: string }): JSX.Element {
  return (
    <button type="button" onClick={(event) => event.currentTarget.closest('dialog')?.close()}>
      {children}
    </button>
  );
}
