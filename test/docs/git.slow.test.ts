import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { blocksOf } from './blocks.ts';
import { createProject, startDemo } from './project.ts';

test('the commands of "Manage a broker from git" work on the demo', async () => {
  const blocks = blocksOf('docs/guides/git.md');
  const codeOf = (kind) => blocks.filter((block) => block.kind === kind).map(({ code }) => code);
  const [[file], [first, exported, pruning], [workflow]] = ['yaml resources', 'sh', 'yaml workflow'].map(codeOf);
  const project = await createProject({ files: [], packages: [] });
  const { demo, url } = await startDemo(project, 'tapline demo --no-rabbitmq');
  const save = (text) => writeFile(join(project.directory, 'shop.yaml'), text);
  async function run(commands, STAGE = 'test') {
    const result = await project.start(`set -e\n${commands}`, { TAPLINE_URL: url, STAGE }).ended;
    expect(result, commands).toMatchObject({ status: 0, stderr: '' });
    return result.stdout;
  }

  await save(file);
  expect(await run(first)).toMatch(
    /5 to create.*Applied and verified 5 changes.*Nothing to do; 5 resources unchanged/s,
  );
  expect(await run(exported)).toMatch(/< adopt .*"ORDERS".*\d+ to adopt; \d+ resources unchanged\.\n$/s);
  await save(file.replace(/diverts:\n.*\n/, ''));
  expect(await run(pruning)).toContain('Removed the divert "shop-audit"');
  const { env, steps } = parse(workflow).jobs.broker;
  const printed = await run(steps.flatMap((step) => step.run ?? []).join('\n'), env.STAGE);
  expect(printed).toMatch(/Created the tap "shop-orders-production".*Removed the tap "shop-orders-test"/s);
  expect(await demo.interrupt()).toMatchObject({ status: 0 });
});
