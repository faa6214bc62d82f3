#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { Command, CommanderError, InvalidArgumentError } from 'commander';
import { StartupError } from '../model/failure.ts';

const EXIT = { done: 0, failed: 1, wrongCall: 2 } as const;

const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8')) as {
  version: string;
};

const program = new Command('tapline')
  .description('A GraphQL gateway for message brokers.')
  .version(version)
  .showHelpAfterError('Add --help to see the usage.')
  .exitOverride();

program
  .command('serve')
  .description('run the gateway')
  .requiredOption('-c, --config <file>', 'the configuration file, in YAML or JSON')
  .action(async (options: { config: string }) => {
    const { runServe } = await import('./serve.ts');
    await runServe(options);
    exitSoon(EXIT.done);
  });

program
  .command('demo')
  .description('run a local Artemis, order traffic and a gateway that taps it')
  .option('-p, --port <number>', "the gateway's port; 0 takes any free one", parsePort)
  .action(async ({ port }: { port?: number }) => {
    const { runDemo } = await import('./demo.ts');
    await runDemo({ port });
  });

function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError('Expected a port from 0 to 65535.');
  return Number(text);
}

/** Lets output drain, but does not let a handle that somebody left open keep the process. */
function exitSoon(status: number): void {
  process.exitCode = status;
  setTimeout(() => process.exit(), 2000).unref();
}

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

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? EXIT.done : EXIT.wrongCall;
  } else {
    process.stderr.write(`${await report(error)}\n`);
    exitSoon(EXIT.failed);
  }
}
