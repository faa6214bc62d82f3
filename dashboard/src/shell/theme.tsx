import type { JSX } from 'preact';
import { useState } from 'preact/hooks';

const KEY = 'tapline:theme';

export function savedTheme(): string {
  return localStorage.getItem(KEY) ?? 'system';
}

export function applyTheme(theme: string): void {
  document.documentElement.dataset.theme = theme;
}

export function ThemePicker(): JSX.Element {
  const [theme, setTheme] = useState(savedTheme);
  function choose(chosen: string): void {
    localStorage.setItem(KEY, chosen);
    applyTheme(chosen);
    setTheme(chosen);
  }
  return (
    <select aria-label="Theme" value={theme} onChange={(event) => choose(event.currentTarget.value)}>
      <option value="system">System theme</option>
      <option value="light">Light</option>
      <option value="dark">Dark</option>
    </select>
  );
}
