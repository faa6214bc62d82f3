import setup from './global-setup.ts';

// Keeps the shared servers between test runs, until Ctrl-C.
await setup({ provide: (_key, url) => console.log(`export TAPLINE_TEST_SERVERS=${url}`) });
