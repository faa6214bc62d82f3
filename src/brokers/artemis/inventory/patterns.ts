import type { MBeans } from '../jolokia/mbeans.ts';
import type { JolokiaRequest } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';

const TRIES = 3;

/** The rows of a pattern read. An MBean that vanishes in mid-read fails all of it, so that is worth another try. */
export async function readPattern<Row>(node: ArtemisNode, build: (mbeans: MBeans) => JolokiaRequest): Promise<Row[]> {
  for (let tries = 1; ; tries++) {
    const { answers } = await node.query((mbeans) => ({ rows: build(mbeans) }));
    try {
      return answers.rows.matches<Row>();
    } catch (error) {
      if (tries === TRIES || answers.rows.reply.status === 403) throw error;
    }
  }
}
