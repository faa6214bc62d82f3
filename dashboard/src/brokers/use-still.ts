import { useEffect, useRef, useState } from 'preact/hooks';

/** Holds a value back while the pointer is down. A link that moved between press and release would lose the click. */
export function useStill<Value>(value: Value): Value {
  const [shown, isPressed] = [useRef(value), useRef(false)];
  const [, setReleases] = useState(0);
  useEffect(() => {
    const listening = new AbortController();
    const press = ({ button }: PointerEvent): void => {
      isPressed.current = button === 0;
    };
    function release(): void {
      isPressed.current = false;
      // The click follows in the same task.
      setTimeout(() => setReleases((releases) => releases + 1));
    }
    const options = { signal: listening.signal };
    addEventListener('pointerdown', press, options);
    for (const type of ['pointerup', 'pointercancel', 'contextmenu', 'blur']) addEventListener(type, release, options);
    return () => listening.abort();
  }, []);
  if (!isPressed.current) shown.current = value;
  return shown.current;
}
