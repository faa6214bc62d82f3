import { afterAll, beforeAll, describe } from 'vitest';
import { type RabbitMqServer, startRabbitMq } from '../../src/sandbox/rabbitmq.ts';
import { TESTED } from '../../src/sandbox/versions.ts';
import { defaultExchangeTests } from './rabbitmq/default-exchange.ts';
import { mainJobTests } from './rabbitmq/main-jobs.ts';

describe.each(TESTED.RabbitMQ)('RabbitMQ %s', (version) => {
  let broker: RabbitMqServer;
  beforeAll(async () => {
    // 3.13 keeps its default. The lower limit has a restore find out how large a part may be.
    const configuration = version.startsWith('3.') ? [] : ['management.http.max_body_size = 1500000'];
    broker = await startRabbitMq({ version, configuration });
  }, 600_000);
  afterAll(() => broker?.destroy());

  mainJobTests(() => broker);
  describe('the default exchange', () => defaultExchangeTests(() => broker, !version.startsWith('3.')));
});
