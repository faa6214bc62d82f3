import { createInterface } from 'node:readline/promises';
import type { Hazard } from '../model/hazard.ts';

export const EXIT = { done: 0, failed: 1, wrongCall: 2 } as const;

export type ExitStatus = (typeof EXIT)[keyof typeof EXIT];

/** An expected end of a command, which prints its message alone. */
export class CommandError extends Error {
  override readonly name: string = 'CommandError';
  readonly status: ExitStatus;

  constructor(message: string, status: ExitStatus = EXIT.failed) {
    super(message);
    this.status = status;
  }
}

/** Control characters, line separators, and the marks that turn text around. */
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** Whoever names a divert must not be able to move the cursor, or fake a line. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export function print(...lines: readonly string[]): void {
  for (const line of lines) process.stdout.write(`${printable(line)}\n`);
}

/** Resolves once the system has taken the lines: to false if the output is closed, or `signal` ends the wait. */
export function printAndWait(lines: readonly string[], signal: AbortSignal): Promise<boolean> {
  return new Promise((resolve) => {
    const giveUp = (): void => resolve(false);
    if (signal.aborted) return giveUp();
    signal.addEventListener('abort', giveUp);
    process.stdout.write(lines.map((line) => `${printable(line)}\n`).join(''), (error) => {
      signal.removeEventListener('abort', giveUp);
      resolve(!error);
    });
  });
}

/** Resolves once the system has taken all that was printed, or the output is closed. */
export function flushed(): Promise<unknown> {
  return new Promise((resolve) => process.stdout.write('', resolve));
}

export function printError(...lines: readonly string[]): void {
  for (const line of lines) process.stderr.write(`${printable(line)}\n`);
}

export type Say = typeof print;

/** With `--json` the text goes to standard error, so that whoever is asked to confirm still sees the plan. */
export function textOutput(json: boolean | undefined): Say {
  return json ? printError : print;
}

/** The escapes of `printable` are JSON's own, so the value survives. */
export function printJson(value: unknown): void {
  for (const line of JSON.stringify(value, null, 2).split('\n')) print(line);
}

export function quoted(value: string | null): string {
  return value === null ? 'none' : JSON.stringify(value);
}

/** Anything but a yes is a no, the end of input and Ctrl-C included. */
async function confirm(question: string, signal?: AbortSignal): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr, signal });
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  const answer = await Promise.race([terminal.question(`${question} [y/N] `).catch(() => ''), closed]);
  terminal.close();
  return /^y(?:es)?$/i.test(answer.trim());
}

/** Throws unless `--yes` was given, or somebody at a terminal says yes. */
export async function requireConsent(yes: boolean | undefined, signal?: AbortSignal): Promise<void> {
  if (yes) return;
  if (!process.stdin.isTTY) {
    throw new CommandError('There is no terminal to confirm on, so nothing was changed. Add --yes.', EXIT.wrongCall);
  }
  if (!(await confirm('Go ahead?', signal))) throw new CommandError('Nothing was changed.');
}

/** The gateway's messages name its inputs; here they are options. */
export function inFlags(message: string): string {
  const renamed: Record<string, string> = { ids: 'id', filter: 'where', perSecond: 'rate', setHeaders: 'set-header' };
  return message.replace(
    /`(broker|vhost|node|prune|force|where|by|all|to|set|decode|ids|filter|perSecond|setHeaders)(?:\.[\w.]+)?`/g,
    (_, name: string) => `--${renamed[name] ?? name}`,
  );
}

export function hazardLines(hazards: readonly Hazard[]): string[] {
  return hazards.map(({ severity, code, message }) => `${severity} ${code}: ${inFlags(message)}`);
}

/** Columns as wide as their cells. */
export function tableLines(rows: readonly (readonly string[])[]): string[] {
  const widthOf = (column: number): number => rows.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0);
  const widths = rows[0]?.map((_, column) => widthOf(column)) ?? [];
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

/** Lets output drain, but does not let a handle that somebody left open keep the process. */
export function exitSoon(status: number): void {
  process.exitCode = status;
  setTimeout(() => process.exit(), 2000).unref();
}

/** Ends the process if it is still there this long after `stop`. */
export function exitIfHung(what: string, stop: AbortSignal, deadlineMs: number): void {
  const exit = (): void => {
    printError(`The ${what} did not stop within ${deadlineMs / 1000} seconds.`);
    process.exit(1);
  };
  stop.addEventListener('abort', () => setTimeout(exit, deadlineMs).unref());
}

/** Is aborted by any of these, with its name as the reason. A repeat changes nothing: under npm, one Ctrl-C arrives twice. */
export function stopOn(...signals: NodeJS.Signals[]): AbortController {
  const stop = new AbortController();
  for (const signal of signals) process.on(signal, () => stop.abort(signal));
  return stop;
}
