import type { Command } from 'commander';
import { GatewayClient, gatewayCommand } from './client.ts';
import type { PlanOptions } from './resource-plan.ts';
import { EXIT, print, printJson } from './terminal.ts';

/** With the options that `plan` and `apply` share. */
export function fileCommand(name: string): Command {
  return gatewayCommand(name)
    .requiredOption('-f, --file <file>', 'the file of resources, in YAML or JSON; - is standard input')
    .option('-b, --broker <name>', 'put every entry on this broker')
    .option('--set <name>', "the set's name, in place of the file's")
    .option('--prune', 'also remove what this set installed and the file no longer has')
    .option('--accept <codes...>', 'the hazards to accept for those removals')
    .option('--json', 'print the result as JSON');
}

async function runPlan(options: PlanOptions & { check?: boolean }): Promise<void> {
  const gateway = new GatewayClient(options.url);
  const [{ readResourceFile }, { isDue, planFile, planJson, planLines }] = await Promise.all([
    import('./resource-file.ts'),
    import('./resource-plan.ts'),
  ]);
  const file = await readResourceFile(options);
  const plan = await planFile(gateway, file, options);
  if (options.json) printJson(planJson(plan, file));
  else for (const line of planLines(plan, file)) print(line);
  const isRefused = plan.some(({ unaccepted }) => unaccepted.length > 0);
  if (isRefused || (options.check && plan.some(isDue))) process.exitCode = EXIT.failed;
}

export const plan = fileCommand('plan')
  .description('show what applying a file of resources would change; exits with 1 if anything would be refused')
  .option('--check', 'also exit with 1 if there is anything to do')
  .action(runPlan);
