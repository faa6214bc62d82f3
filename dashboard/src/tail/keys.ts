import { useLayoutEffect } from 'preact/hooks';

/** Hears the keys wherever the focus is, but for a dialog's and the browser's own shortcuts. */
export function useKeys(onKey: (event: KeyboardEvent, target: Element) => void): void {
  useLayoutEffect(() => {
    function listen(event: KeyboardEvent): void {
      const target = event.target as Element;
      if (!event.altKey && !event.ctrlKey && !event.metaKey && !target.closest('dialog')) onKey(event, target);
    }
    addEventListener('keydown', listen);
    return () => removeEventListener('keydown', listen);
  });
}

export const FIELDS = 'input, select, textarea';
