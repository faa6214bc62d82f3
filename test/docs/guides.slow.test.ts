import { expect, test } from 'vitest';
import { clientOf } from '../support/gateway.ts';
import { blocksOf, PAGES } from './blocks.ts';
import { createProject, startDemo } from './project.ts';

/** Streams, and what needs a cursor, RabbitMQ or an abandoned subscription, are only checked against the schema. */
const NOT_RUN = /^subscription|\$cursor|broker: "rabbit"|name: "rabbit"|removeTopicSubscription/;

const examples = PAGES.filter((page) => page.startsWith('docs/guides/'))
  .flatMap(blocksOf)
  .filter(({ kind, code }) => kind === 'graphql' && !NOT_RUN.test(code));

test("the guides' queries and mutations work on the demo", { timeout: 300_000 }, async () => {
  const project = await createProject({ files: [], packages: [] });
  const { demo, url } = await startDemo(project, 'tapline demo --no-rabbitmq');

  for (const { page, line, code } of examples) {
    const [result] = Object.values(await clientOf(url).data(code));
    expect.soft(result, `${page}:${line}`).not.toBeNull();
    expect.soft(result ?? {}, `${page}:${line}`).not.toHaveProperty('code');
  }

  expect(await demo.interrupt()).toMatchObject({ status: 0 });
});
