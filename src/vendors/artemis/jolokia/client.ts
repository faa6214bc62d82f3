import { Pacer } from '../../../port/connection.ts';
import { Answer, type JolokiaReply, type JolokiaRequest } from './protocol.ts';
import type { JolokiaTransport } from './transport.ts';

type Transport = Pick<JolokiaTransport, 'post' | 'close'>;

export type Answers<Requests> = { [Key in keyof Requests]: Answer };

interface Bulk {
  requests: JolokiaRequest[];
  /** Where each pattern read already stands in `requests`. */
  patterns: Map<string, number>;
  replies: Promise<JolokiaReply[]>;
}

const MAX_SHARED_REQUESTS = 2000;

/** One node's Jolokia, behind a rate limit. Reads that wait together travel as one bulk request. */
export class JolokiaClient {
  readonly #transport: Transport;
  readonly #pacer: Pacer;
  #pending: Bulk | null = null;

  constructor(transport: Transport, maxRequestsPerSecond: number) {
    this.#transport = transport;
    this.#pacer = new Pacer(maxRequestsPerSecond);
  }

  /** Runs requests that change nothing, in the order of their keys. */
  async query<Requests extends Record<string, JolokiaRequest>>(requests: Requests): Promise<Answers<Requests>> {
    if (!this.#pending || this.#pending.requests.length > MAX_SHARED_REQUESTS) this.#pending = this.#newBulk();
    const bulk = this.#pending;
    const entries = Object.entries(requests).map(([key, request]) => ({ key, request, index: enqueue(bulk, request) }));
    const replies = await bulk.replies;
    const answers = entries.map(({ key, request, index }) => [
      key,
      new Answer(request, replies[index] as JolokiaReply),
    ]);
    return Object.fromEntries(answers) as Answers<Requests>;
  }

  /** Runs them in a bulk of their own. It goes on after a failure, so none may build on another. */
  async write(requests: readonly JolokiaRequest[]): Promise<Answer[]> {
    await this.#pacer.wait();
    const replies = await this.#transport.post(requests);
    return requests.map((request, index) => new Answer(request, replies[index] as JolokiaReply));
  }

  close(): Promise<void> {
    return this.#transport.close();
  }

  #newBulk(): Bulk {
    const requests: JolokiaRequest[] = [];
    const replies = this.#pacer.wait().then(() => {
      if (this.#pending?.requests === requests) this.#pending = null;
      return this.#transport.post(requests);
    });
    return { requests, patterns: new Map(), replies };
  }
}

/** A pattern read scans every MBean, so callers share it. Other reads may repeat on purpose, to bracket a counter. */
function enqueue(bulk: Bulk, request: JolokiaRequest): number {
  if (request.type !== 'read' || !request.mbean.endsWith('=*')) return bulk.requests.push(request) - 1;
  const key = JSON.stringify(request);
  const index = bulk.patterns.get(key) ?? bulk.requests.push(request) - 1;
  bulk.patterns.set(key, index);
  return index;
}
