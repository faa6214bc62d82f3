import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { Command } from 'commander';
import type { z } from 'zod';
import { passwordVariable, starterConfig } from '../config/template.ts';
import { messageOf } from '../model/failure.ts';
import { shellWord } from '../port/diagnosis.ts';
import { vendorOf, vendors } from '../port/registry.ts';
import { CommandError, EXIT, print, printJson } from './terminal.ts';

interface InitOptions {
  kind?: string;
  out: string;
  username: string;
  management?: string;
  amqp?: string;
  force?: boolean;
  json?: boolean;
}

/** By the loader's own rule. The error does not repeat the value, which may be a URL with a password. */
function checked(option: string, rule: z.ZodType<string>, text: string | undefined): string {
  const { data, error } = rule.safeParse(text);
  if (data !== undefined) return data;
  throw new CommandError(`${option}: ${error?.issues[0]?.message}.`, EXIT.wrongCall);
}

/** It makes an editor complete the file. The container image has no schema to point at. */
function schemaLine(): string {
  const file = new URL('../../schema/tapline.schema.json', import.meta.url);
  return existsSync(file) ? `# yaml-language-server: $schema=${file.href}\n` : '';
}

async function save(file: string, text: string, force: boolean): Promise<void> {
  try {
    await writeFile(file, text, { flag: force ? 'w' : 'wx' });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') {
      throw new CommandError(
        `${file} exists, and was left as it is. Add --force to replace it, or give another --out.`,
      );
    }
    throw new CommandError(`Cannot write ${file} (${messageOf(error)}).`, EXIT.wrongCall);
  }
}

async function runInit({ out, force = false, json, ...given }: InitOptions): Promise<void> {
  if (out === '-' && json) throw new CommandError('--json and --out - both need standard output.', EXIT.wrongCall);
  const [value] = await Promise.all([import('../config/values.ts'), import('../vendors/index.ts')]);
  const kinds = vendors.map((each) => each.kind);
  const kind = checked('--kind', value.oneOf(kinds), given.kind ?? kinds[0]);
  const { stock } = vendorOf(kind).config;
  const settings = starterConfig({
    kind,
    username: checked('--username', value.username, given.username),
    management: checked('--management', value.nodeUrl('http'), given.management ?? stock.management),
    amqp: checked('--amqp', value.nodeUrl('amqp'), given.amqp ?? stock.amqp),
  });
  const text = schemaLine() + settings;
  if (out === '-') return void process.stdout.write(text);

  await save(out, text, force);
  const variable = passwordVariable(kind);
  const next = ['doctor', 'serve'].map((command) => `tapline ${command} --config ${shellWord(out)}`);
  if (json) return printJson({ file: out, kind, passwordVariable: variable, next });
  print(
    `Wrote ${out}. See that it has your broker's addresses and user, and then:`,
    '',
    `  export ${variable}='the password'`,
    ...next.map((command) => `  ${command}`),
  );
}

export const init = new Command('init')
  .description('write a commented configuration file')
  .option('-k, --kind <kind>', "the broker's kind, such as rabbitmq; artemis unless given")
  .option('-o, --out <file>', 'where to write it; - is standard output', 'tapline.yaml')
  .option('--management <url>', "the broker's management address; by default a stock broker's on this machine")
  .option('--amqp <url>', "the broker's AMQP address; by default a stock broker's on this machine")
  .option('--username <name>', "Tapline's user on the broker", 'tapline')
  .option('--force', 'replace the file if it exists')
  .option('--json', "print the file's name and the next steps as JSON")
  .action(runInit);
