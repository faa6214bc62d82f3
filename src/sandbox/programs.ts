import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';

export function pathDirectories(): string[] {
  return (process.env.PATH ?? '').split(delimiter).filter(Boolean);
}

export function findProgram(name: string, directories: readonly string[] = pathDirectories()): string | undefined {
  return directories.map((directory) => resolve(directory, name)).find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
