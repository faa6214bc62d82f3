import { readFileSync } from 'node:fs';
import { Command, InvalidArgumentError, Option } from 'commander';
import type { DoctorOptions } from './doctor.ts';
import type { Pair, TailOptions } from './tail.ts';
import { EXIT, exitSoon, flushed } from './terminal.ts';

const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8')) as {
  version: string;
};

/** Each command loads its own code, so that a short one starts quickly. */
export const program = new Command('tapline')
  .description('A GraphQL gateway for message brokers.')
  .version(version)
  .showHelpAfterError('Add --help to see the usage.')
  .exitOverride();

program
  .command('init')
  .description('write a commented configuration file')
  .option('-k, --kind <kind>', "the broker's kind, such as rabbitmq; artemis unless given")
  .option('-o, --out <file>', 'where to write it; - is standard output', 'tapline.yaml')
  .option('--management <url>', "the broker's management address; by default a stock broker's on this machine")
  .option('--amqp <url>', "the broker's AMQP address; by default a stock broker's on this machine")
  .option('--username <name>', "Tapline's user on the broker", 'tapline')
  .option('--force', 'replace the file if it exists')
  .option('--json', "print the file's name and the next steps as JSON")
  .action(async (options) => (await import('./init.ts')).runInit(options));

program
  .command('doctor')
  .description('check the configured brokers, changing nothing; exits with 1 if a check fails')
  .requiredOption('-c, --config <file>', 'the configuration file, in YAML or JSON')
  .option('--json', 'print the checks as JSON')
  .action(async (options: DoctorOptions) => {
    const { runDoctor } = await import('./doctor.ts');
    const status = await runDoctor(options);
    await flushed();
    // A check that ran out of time may have left its connection open.
    exitSoon(status);
  });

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
  .description('run local brokers with traffic, and a gateway that taps them')
  .option('-p, --port <number>', "the gateway's port; 0 takes any free one", parsePort)
  .option('--no-rabbitmq', 'leave RabbitMQ out')
  .action(async (options) => (await import('./demo.ts')).runDemo(options));

gatewayCommand('tail')
  .description("print a tap's messages and gaps as they come")
  .argument('<tap>', "the tap's name")
  .option('--json', 'print JSON Lines: one object for each message or gap')
  .addOption(new Option('--from <start>', 'where to start').choices(['now', 'oldest']).default('now'))
  .addOption(new Option('--after <cursor>', 'start after this cursor').conflicts(['from', 'durable']))
  .option('--durable <name>', 'go on where this durable subscription stands, and acknowledge what is printed')
  .option('-n, --count <number>', 'end after this many messages', parseCount)
  .option('--contains <text>', 'only messages with this text in the body')
  .option('--header <name=value>', 'only messages with this header; may be repeated', addPair)
  .option('--json-path <path=value>', 'only JSON bodies with this value, as in order.id=4471; may be repeated', addPair)
  .option('--correlation-id <id>', 'only messages with this correlation id')
  .option('--message-id <id>', 'only messages with this message id')
  .action(async (tap: string, options: TailOptions) => {
    const { runTail } = await import('./tail.ts');
    // A write to a full pipe, or a request, may still be waiting. A failure sets its own status after this.
    await runTail(tap, options).finally(() => exitSoon(EXIT.done));
  });

gatewayCommand('drift')
  .description("show how a broker departs from Tapline's records and from a broker.xml; exits with 1 on drift")
  .requiredOption('-b, --broker <name>', 'the broker')
  .option('-f, --file <file>', 'a broker.xml or a part of one, to compare with; - is standard input')
  .option('--only-named', 'compare only the diverts and settings that the file names')
  .option('--allow-unverifiable', 'do not fail for what the file leaves open, such as placeholders and XIncludes')
  .option('--json', 'print the report as JSON')
  .action(async (options) => exitWith((await import('./drift.ts')).runDrift(options)));

gatewayCommand('backup')
  .description("take a backup of a broker's definitions, and save it")
  .requiredOption('-b, --broker <name>', 'the broker')
  .option('--vhost <name>', 'only this RabbitMQ vhost')
  .requiredOption('-o, --out <file>', 'where to save it; only its owner can read the file')
  .option('--allow-small', 'take an export that is empty, or far smaller than the last')
  .option('--json', 'print what was saved as JSON')
  .action(async (options) => (await import('./backup.ts')).runBackup(options));

gatewayCommand('restore')
  .description('plan, apply and verify a restore; exits with 1 on a conflict or anything partial')
  .argument('<file>', "a backup, or RabbitMQ's own definitions file; - is standard input")
  .requiredOption('-b, --broker <name>', 'the broker')
  .option('--vhost <name>', "the target of one vhost's backup")
  .option('--dry-run', 'print the plan, and change nothing')
  .option('--prune', 'also delete what the file lacks')
  .option('--force', 'let --prune delete queues that have messages or consumers')
  .option('-y, --yes', 'do not ask; this accepts the harmful hazards in the plan')
  .option('--verbose', 'name every object that is created or extra, however many there are')
  .option('--json', 'print the plan and the report as JSON; the text goes to standard error')
  .action(async (file: string, options) => exitWith((await import('./restore.ts')).runRestore(file, options)));

gatewayCommand('uninstall')
  .description('remove everything that this installation put on its brokers')
  .option('-b, --broker <name>', 'only from this broker')
  .option('-y, --yes', 'do not ask for confirmation')
  .option('--dry-run', 'list what would be removed, and change nothing')
  .option('--json', 'print the removals and what is left as JSON; the text goes to standard error')
  .action(async (options) => exitWith((await import('./uninstall.ts')).runUninstall(options)));

async function exitWith(status: Promise<number>): Promise<void> {
  process.exitCode = await status;
}

function gatewayCommand(name: string): Command {
  const url = new Option('--url <url>', "the gateway's /graphql address")
    .env('TAPLINE_URL')
    .default('http://127.0.0.1:4000/graphql');
  return program.command(name).addOption(url).addHelpText('after', '\nA token is taken from TAPLINE_TOKEN.');
}

function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError('Expected a port from 0 to 65535.');
  return Number(text);
}

function parseCount(text: string): number {
  if (!/^[1-9]\d{0,14}$/.test(text)) throw new InvalidArgumentError('Expected a whole number from 1 up.');
  return Number(text);
}

function addPair(text: string, earlier: Pair[] = []): Pair[] {
  const at = text.indexOf('=');
  if (at < 1) throw new InvalidArgumentError('Expected a name, an equals sign and a value.');
  return [...earlier, [text.slice(0, at), text.slice(at + 1)]];
}
