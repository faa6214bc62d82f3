#!/usr/bin/env node
import './production.ts';
import { CommanderError } from 'commander';
import { StartupError } from '../model/failure.ts';
import { program } from './program.ts';
import { CommandError, EXIT, exitSoon, printError } from './terminal.ts';

async function report(error: unknown): Promise<string> {
  if (error instanceof StartupError) return error.message;
  const { describeError } = await import('./logging.ts');
  const lines: string[] = [];
  let link: ReturnType<typeof describeError> | undefined = describeError(error);
  for (; link; link = link.cause) {
    const message = link.message || link.errors?.map((each) => each.message).join('; ');
    lines.push(`${link.type}: ${message}\n${link.stack ?? ''}`.trimEnd());
  }
  return lines.join('\nCaused by ');
}

// A reader that has had enough, such as `head`, must neither stop a removal halfway nor change the status.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code === 'EPIPE') return;
  printError(`Cannot write the output (${error.message}).`);
  process.exit(EXIT.failed);
});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? EXIT.done : EXIT.wrongCall;
  } else if (error instanceof CommandError) {
    printError(error.message);
    process.exitCode = error.status;
  } else {
    process.stderr.write(`${await report(error)}\n`);
    exitSoon(EXIT.failed);
  }
}
