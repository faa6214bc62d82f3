import { Command, InvalidArgumentError } from 'commander';

function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError('Expected a port from 0 to 65535.');
  return Number(text);
}

export const demo = new Command('demo')
  .description('run local brokers with traffic, and a gateway that taps them')
  .option('-p, --port <number>', "the gateway's port; 0 takes any free one", parsePort)
  .option('-c, --config <file>', 'take auth, views and the rest from this file; its brokers and store are ignored')
  .option('--no-rabbitmq', 'leave RabbitMQ out')
  .action(async (options) => (await import('./demo-run.ts')).runDemo(options));
