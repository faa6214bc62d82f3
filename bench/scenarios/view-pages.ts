import postgres from 'postgres';
import { KEY_BLOCK } from '../../src/store/log/key-index.ts';
import { request } from '../../test/support/graphql.ts';
import { timed } from '../cpu.ts';
import { CUSTOMERS, customersOf } from '../customers.ts';
import { filledGateway } from '../filled.ts';
import { orderOf } from '../orders.ts';
import type { Contender, Scenario } from '../scenario.ts';
import { until } from '../until.ts';

const TAP = 'bench.orders';
const MESSAGES = 200_000;
const [PAGES, SIZE] = [3, 20];
const BY_VIEW = `{ orders(last: ${SIZE}) { nodes { payload { id } } } }`;
const BY_FILTER = `query ($customer: JSON, $last: Int, $before: String) { tap(name: "${TAP}") {
  messages(last: $last, before: $before, filter: { where: "body.customer.id == id", variables: $customer }) {
    nodes { body { json } } pageInfo { startCursor } } } }`;

interface Filtered {
  tap: { messages: { nodes: { body: { json: { id: string } } }[]; pageInfo: { startCursor: string } } };
}

function contender(name: string, idsOf: (customer: number) => Promise<string[]>): Contender {
  let customer = 0;
  return {
    name,
    async run() {
      const { seconds, cpuSeconds } = await timed(async () => {
        for (let page = 0; page < PAGES; page++) {
          const wanted = Array.from({ length: SIZE }, (_, index) => MESSAGES - (SIZE - index) * CUSTOMERS + customer);
          if (String(await idsOf(customer++)) !== String(wanted)) throw new Error(`${name} gave a wrong page.`);
        }
      });
      return { messages: PAGES, seconds, cpuSeconds, figures: { 'ms a page': (1000 * seconds) / PAGES } };
    },
  };
}

export const scenario: Scenario = {
  title: "A customer's last 20 orders, among 200,000 of 5,000 customers",
  unit: 'Pages',
  async prepare(lab) {
    const { settings, tokenOf } = await customersOf(lab, TAP);
    const messageOf = (number: number): ReturnType<typeof orderOf> => orderOf(number, CUSTOMERS);
    const gateway = await filledGateway(lab, 'postgres', { tap: TAP, count: MESSAGES, settings, messageOf });
    const sql = postgres((gateway.store as { url: string }).url, { max: 1 });
    const lastBlock = Math.floor(MESSAGES / KEY_BLOCK) - 1;
    await until(
      'the view is indexed',
      async () => (await sql`select from tapline.view_keys where block = ${lastBlock}`).length > 0,
      200,
    );
    await sql.end();
    return [
      contender('A filter on the tap', async (customer) => {
        const ids: string[] = [];
        // A search that runs out of time gives a short page.
        for (let before: string | null = null; ids.length < SIZE; ) {
          const variables = { customer: { id: `customer-${customer}` }, last: SIZE - ids.length, before };
          const { nodes, pageInfo }: Filtered['tap']['messages'] = (await gateway.data<Filtered>(BY_FILTER, variables))
            .tap.messages;
          ids.unshift(...nodes.map(({ body }) => body.json.id));
          before = pageInfo.startCursor;
        }
        return ids;
      }),
      contender('The view', async (customer) => {
        const { data } = await request(
          gateway.url.replace('/graphql', '/views/graphql'),
          BY_VIEW,
          {},
          await tokenOf(customer),
        );
        return data.orders.nodes.map(({ payload }: { payload: { id: string } }) => payload.id);
      }),
    ];
  },
};
