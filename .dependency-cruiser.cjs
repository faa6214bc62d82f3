// The layers of src/, from the top. A folder imports itself and the lines below it, never a neighbour on its own line.
const LAYERS = [
  ['index.ts'],
  ['cli'],
  ['gateway.ts'],
  ['vendors'],
  ['server'],
  ['graphql'],
  ['views'],
  ['reconcile', 'ingest', 'stream', 'queues', 'backup'],
  ['jobs'],
  ['access'],
  ['store'],
  ['message'],
  ['port'],
  ['model'],
];

// The only ones that may import what is on the left.
const USERS = {
  '^src/config/': '^src/(config|cli|index.ts|gateway.ts|vendors)',
  '^src/sandbox/': '^src/(sandbox|cli/demo)',
  '^src/vendors/[^/]+/': '^src/vendors',
  '^src/store/engines/': '^src/store',
  '/(drizzle-orm|postgres|@electric-sql)/': '^src/(store|sandbox)',
  '/(rhea|amqplib)/': '^src/(vendors|sandbox)',
  '/undici/': '^src/(vendors|sandbox|port/http.ts)',
  '/@pothos/': '^src/(graphql|views/graphql|vendors/[^/]+/graphql)',
};

const under = (folders) => `^src/(${folders.join('|')})(/|$)`;
const rule = (name, from, to) => ({ name, severity: 'error', from, to });
const APART = ['config', 'sandbox'];

module.exports = {
  forbidden: [
    ...LAYERS.map((line, index) =>
      rule('layers', { path: under(line) }, { path: under(LAYERS.slice(0, index + 1).flat()), pathNot: '^src/$1' }),
    ),
    rule('layers', { path: under(APART) }, { path: '^src/', pathNot: ['^src/$1', under(['port', 'model'])] }),
    rule('layers', { path: '^src/', pathNot: under([...LAYERS.flat(), ...APART]) }, {}),
    ...Object.entries(USERS).map(([path, users]) => rule('users', { path: '^src/', pathNot: users }, { path })),
    rule('vendors-apart', { path: '^src/vendors/([^/]+)/' }, { path: '^src/vendors/', pathNot: '^src/vendors/$1/' }),
    rule('no-io', { path: under(['message', 'model']) }, { path: '^(node:)?(fs|net|tls|https?|child_process)(/|$)' }),
    rule('no-circles', {}, { circular: true }),
  ],
  // swc, because the TypeScript compiler has no JavaScript API.
  options: { parser: 'swc', doNotFollow: { path: 'node_modules' } },
};
