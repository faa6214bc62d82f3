import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { Command } from 'commander';
import { assertEnumType, assertObjectType, buildSchema } from 'graphql';
import { program } from '../../src/cli/program.ts';
import { TESTED } from '../../src/sandbox/versions.ts';
import { configurationRows } from './configuration.ts';

const REFERENCE = fileURLToPath(new URL('../../docs/reference/', import.meta.url));
const README = fileURLToPath(new URL('../../README.md', import.meta.url));
export const GENERATED_PAGES = [README, ...readdirSync(REFERENCE).map((name) => REFERENCE + name)];

export const schema = buildSchema(readFileSync(new URL('../../schema/schema.graphql', import.meta.url), 'utf8'));

function table(head: string[], rows: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [line(head), `|${'---|'.repeat(head.length)}`, ...rows.map(line)].join('\n');
}

function enumTable(name: string): string {
  const values = assertEnumType(schema.getType(name)).getValues();
  return table(
    ['Value', 'Meaning'],
    values.map(({ name, description }) => [`\`${name}\``, description ?? '']),
  );
}

function operationsTable(root: string): string {
  const rows = Object.values(assertObjectType(schema.getType(root)).getFields()).map(({ name, description }) => {
    const [, summary, role] = /^(.+?\.)\s.*Needs the role (`\w+`)/s.exec(description ?? '') ?? [];
    if (!summary || !role) throw new Error(`The description of ${name} lacks a summary or a role.`);
    return [`\`${name}\``, role, summary];
  });
  return table([root, 'Role', 'Summary'], rows);
}

const sentence = (text: string): string => `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;

function argumentRows(command: Command): string[][] {
  const help = command.createHelp();
  return [
    ...command.registeredArguments.map((each) => [`\`<${each.name()}>\``, sentence(each.description)]),
    ...command.options.map((each) => [
      `\`${each.flags}\``,
      sentence(help.optionDescription(each)) + (each.mandatory ? ' Required.' : ''),
    ]),
  ];
}

/** Subcommands share one table, which says whose each argument is. */
function commandTable(name: string): string {
  const command = program.commands.find((each) => each.name() === name);
  if (!command) throw new Error(`There is no command ${name}.`);
  const { commands } = command;
  if (commands.length === 0)
    return `${sentence(command.description())}\n\n${table(['Argument', 'Meaning'], argumentRows(command))}`;
  const owners = new Map<string, string[]>();
  for (const each of commands) {
    for (const row of argumentRows(each).map((cells) => JSON.stringify(cells)))
      owners.set(row, [...(owners.get(row) ?? []), `\`${each.name()}\``]);
  }
  const rows = [...owners].map(([row, names]) => [
    ...JSON.parse(row),
    names.length === commands.length ? 'all' : names.join(', '),
  ]);
  const purposes = commands.map((each) => [`\`${each.name()}\``, sentence(each.description())]);
  return `${table(['Subcommand', 'Does'], purposes)}\n\n${table(['Argument', 'Meaning', 'Of'], rows)}`;
}

const TABLES: Record<string, (name: string) => string> = {
  enum: enumTable,
  operations: operationsTable,
  command: commandTable,
  versions: () =>
    table(
      ['Program', 'Versions'],
      Object.entries(TESTED).map(([name, versions]) => [name, versions.join(', ')]),
    ),
  configuration: () => table(['Key', 'Default', 'Takes', 'Meaning'], configurationRows()),
};

/** The page, with a fresh table between each `<!-- generated: KIND NAME -->` and its `<!-- end -->`. */
export function withTables(page: string): string {
  return page.replace(/(<!-- generated: (\w+) ?(\w*) -->).*?(<!-- end -->)/gs, (_, start, kind, name, end) => {
    const generate = TABLES[kind];
    if (!generate) throw new Error(`There is no table of the kind ${kind}.`);
    return [start, generate(name), end].join('\n\n');
  });
}
