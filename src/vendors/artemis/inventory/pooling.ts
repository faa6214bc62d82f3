import pLimit from 'p-limit';
import type { MBeans } from '../jolokia/mbeans.ts';
import type { JolokiaRequest } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';

type Build = (mbeans: MBeans) => Record<string, JolokiaRequest>;

/** Keeps one call well inside the request timeout. */
const MAX_POOLED = 4000;

/**
 * A node whose queries of one tick become one query. The client would send them together anyway, but each between
 * its own two checks that the node is active, which triples the broker's work. Pools are sent one at a time.
 */
export function pooling(node: ArtemisNode): Pick<ArtemisNode, 'query'> {
  const serially = pLimit(1);
  let open: { builds: Build[]; result: ReturnType<typeof send> } | null = null;

  async function send(builds: Build[]): ReturnType<typeof node.query<Record<string, JolokiaRequest>>> {
    await new Promise(setImmediate);
    return serially(() => {
      if (open?.builds === builds) open = null;
      return node.query((mbeans) =>
        Object.fromEntries(
          builds.flatMap((build, index) =>
            Object.entries(build(mbeans)).map(([key, each]) => [`${index} ${key}`, each]),
          ),
        ),
      );
    });
  }

  return {
    async query(build) {
      if (!open || open.builds.length >= MAX_POOLED) {
        const builds: Build[] = [];
        open = { builds, result: send(builds) };
      }
      let keys: string[] = [];
      const index = open.builds.length;
      open.builds.push((mbeans) => {
        const requests = build(mbeans);
        keys = Object.keys(requests);
        return requests;
      });
      const { facts, answers } = await open.result;
      return { facts, answers: Object.fromEntries(keys.map((key) => [key, answers[`${index} ${key}`]])) as never };
    },
  };
}
