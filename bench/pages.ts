import type { BenchGateway } from './gateway.ts';

/** The gateway's limit, and a step that began just before it. */
const SLOWEST_PAGE_MS = 3000;

const SEARCH = `query ($tap: String!, $after: String, $filter: MessageFilter) {
  tap(name: $tap) {
    messages(after: $after, filter: $filter) { nodes { messageId } unsearched pageInfo { hasNextPage endCursor } }
  }
}`;

interface Page {
  unsearched: number;
  nodes: { messageId: string }[];
  pageInfo: { hasNextPage: boolean; endCursor: string };
}

/** The message ids that a search finds. */
export async function allPages(gateway: BenchGateway, tap: string, filter: object): Promise<string[]> {
  const found: string[] = [];
  for (let after: string | null = null; ; ) {
    const start = performance.now();
    const answer: { tap: { messages: Page } } = await gateway.data(SEARCH, { tap, after, filter });
    if (performance.now() - start > SLOWEST_PAGE_MS) throw new Error(`A page took over ${SLOWEST_PAGE_MS} ms.`);
    const { nodes, unsearched, pageInfo } = answer.tap.messages;
    if (unsearched > 0) throw new Error(`${unsearched} messages were not searched.`);
    found.push(...nodes.map(({ messageId }) => messageId));
    if (!pageInfo.hasNextPage) return found;
    after = pageInfo.endCursor;
  }
}
