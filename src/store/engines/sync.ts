import { closeSync, fsyncSync, mkdirSync, openSync, readdirSync, renameSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';

function sync(path: string): void {
  const descriptor = openSync(path, 'r');
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Makes the private directory and those above it, so that they outlast a loss of power. `path` is absolute. */
export function makeDirectory(path: string): void {
  const first = mkdirSync(path, { recursive: true, mode: 0o700 });
  for (let made = path; first && made.startsWith(first); made = dirname(made)) sync(dirname(made));
}

/** Renames a file or a whole directory. After a loss of power, the new name has all of it or does not exist. */
export function moveIntoPlace(unfinished: string, path: string): void {
  const names = statSync(unfinished).isDirectory()
    ? readdirSync(unfinished, { recursive: true, encoding: 'utf8' })
    : [];
  for (const name of names) sync(join(unfinished, name));
  sync(unfinished);
  renameSync(unfinished, path);
  sync(dirname(path));
}
