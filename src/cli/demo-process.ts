import type { Logger } from '../model/logger.ts';
import { createLogger, type LoggedError } from './logging.ts';
import { exitIfHung, stopOn } from './terminal.ts';

const STOP_DEADLINE_MS = 20_000;
const PARENT_CHECK_MS = 500;

export function say(text: string): void {
  process.stdout.write(`${text}\n`);
}

export function watchForStop(): AbortSignal {
  const controller = stopOn('SIGINT', 'SIGTERM', 'SIGHUP');
  const stop = (): void => controller.abort();
  // A closed terminal or pipe.
  for (const output of [process.stdout, process.stderr]) output.on('error', stop);
  // npm passes a signal only to the shell in between, which may die of it and leave this process behind.
  if (process.env.npm_lifecycle_event) {
    const parent = process.ppid;
    setInterval(() => process.ppid !== parent && stop(), PARENT_CHECK_MS).unref();
  }
  controller.signal.addEventListener('abort', () => say('\nStopping'));
  // The workspaces' watchdogs remove whatever that exit leaves.
  exitIfHung('demo', controller.signal, STOP_DEADLINE_MS);
  return controller.signal;
}

/** The gateway's warnings and errors as plain lines. It goes through the usual logger, which hides secrets. */
export function warningLogger(stopping: AbortSignal): Logger {
  return createLogger('warn', {
    write(line): void {
      const { level, msg, err, gap } = JSON.parse(line) as {
        level: string;
        msg: string;
        err?: LoggedError;
        gap?: { detail: string };
      };
      if (level === 'warn' && stopping.aborted) return;
      const text = [level === 'warn' ? 'Warning' : 'Error', msg, err?.message ?? gap?.detail]
        .filter(Boolean)
        .join(': ');
      process.stderr.write(`${text.replace(/\p{Cc}+/gu, ' ')}\n`);
    },
  });
}
