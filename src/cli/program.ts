import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import { apply } from './apply.ts';
import { backup } from './backup.ts';
import { backups } from './backups.ts';
import { demo } from './demo.ts';
import { doctor } from './doctor.ts';
import { drift } from './drift.ts';
import { exportCommand } from './export.ts';
import { init } from './init.ts';
import { plan } from './plan.ts';
import { queue } from './queue.ts';
import { record } from './record.ts';
import { replay } from './replay.ts';
import { restore } from './restore.ts';
import { schema } from './schema.ts';
import { serve } from './serve.ts';
import { tail } from './tail.ts';
import { trace } from './trace.ts';
import { uninstall } from './uninstall.ts';

const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8')) as {
  version: string;
};

/** A command imports what is slow to load only when it runs, so that the others start quickly. */
export const program = new Command('tapline')
  .description('A GraphQL gateway for message brokers.')
  .version(version)
  .showHelpAfterError('Add --help to see the usage.')
  .exitOverride();

for (const command of [
  init,
  doctor,
  serve,
  schema,
  demo,
  tail,
  trace,
  record,
  replay,
  queue,
  exportCommand,
  plan,
  apply,
  drift,
  backup,
  backups,
  restore,
  uninstall,
]) {
  program.addCommand(command.copyInheritedSettings(program));
  for (const each of command.commands) each.copyInheritedSettings(program);
}
