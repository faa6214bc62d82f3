import { expect, test } from 'vitest';
import { fetchRabbitMq } from '../../src/sandbox/rabbitmq/native.ts';
import { WAREHOUSE_VERSION } from '../../src/sandbox/warehouse.ts';
import { blocksOf } from './blocks.ts';
import { createProject, startDemo } from './project.ts';

const shellOf = (page) => blocksOf(page).flatMap(({ kind, code }) => (kind === 'sh' ? code.trim().split('\n') : []));

test("the runbook's commands clear the demo's dead-letter queue on both brokers, and a recording replays", async () => {
  await fetchRabbitMq(WAREHOUSE_VERSION, {});
  const project = await createProject({ files: [], packages: [] });
  const { demo, url } = await startDemo(project, 'tapline demo');
  async function run(command) {
    const result = await project.start(command, { TAPLINE_URL: url }).ended;
    expect(result, command).toMatchObject({ status: 0, stderr: '' });
    return result.stdout;
  }

  for (const broker of ['main', 'rabbit']) {
    const printed = [];
    const commands = shellOf('docs/guides/dead-letters.md');
    const undo = commands.splice(-2).find((command) => command.includes(`--broker ${broker}`));
    for (const command of [...commands, undo])
      printed.push(await run(command.replace('--broker main', `--broker ${broker}`)));
    // On Artemis, a payment still times out now and then.
    expect(printed).toEqual(
      [
        /^\d\d +PAYMENTS /m,
        /^5 +no amount .*^5 +EURO |^5 +EURO .*^5 +no amount /ms,
        /Wrote \d\d of \d\d messages to dlq.jsonl/,
        /Retried ([12]\d) of \1 messages/,
        /Retried 5 of 5 messages/,
        /Saved ([5-9]) messages in rest.jsonl.*Discarded \1 of \1 messages/s,
        /rest.jsonl has [5-9] messages.*Nothing was sent/s,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
    expect(await run(`grep -c '"amount\\\\":0}' rest.jsonl; rm rest.jsonl`)).toBe('5\n');
  }
  expect(await run('tapline queue summary DLQ --broker rabbit')).toContain('Counted 0 of 0 messages.');

  const [recorded, replayed] = shellOf('docs/guides/sending.md');
  expect(await run(`${recorded} 2>&1`)).toContain('Recorded 20 messages');
  expect(await run(replayed)).toContain('Sent 20 of 20 messages');
  expect(await demo.interrupt()).toMatchObject({ status: 0 });
});
