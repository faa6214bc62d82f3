import { Command } from 'commander';
import { CommandError, flushed } from './terminal.ts';

async function runSchema({ config: file, subgraph = false }: { config: string; subgraph?: boolean }): Promise<void> {
  const [{ loadViews }, { compileViews }, { printViews }] = await Promise.all([
    import('../config/load.ts'),
    import('../views/graphql/schema.ts'),
    import('../views/graphql/federation.ts'),
  ]);
  const settings = await loadViews(file, process.env);
  if (settings.list.length === 0) throw new CommandError(`${file} has no views. Add one under views.`);
  process.stdout.write(printViews(compileViews(settings).schema, { isSubgraph: subgraph }));
  await flushed();
}

export const schema = new Command('schema')
  .description("print the SDL of the configuration's views; it needs no broker, store or secret")
  .requiredOption('-c, --config <file>', 'the configuration file, in YAML or JSON')
  .option('--subgraph', 'as a federation gateway gets it: without Query.node')
  .action(runSchema);
