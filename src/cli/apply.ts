import { fileCommand } from './plan.ts';

export const apply = fileCommand('apply')
  .description(
    'make the brokers match a file of resources, and verify that; exits with 1 if anything is refused or unverified',
  )
  .option('-y, --yes', 'do not ask; this accepts no hazard')
  .option('--allow-empty', 'with --yes, let a file without entries prune its whole set')
  .action(async (options) => (await import('./resource-apply.ts')).runApply(options));
