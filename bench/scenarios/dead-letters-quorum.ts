import { onRabbitMq } from '../dead-letters-rabbitmq.ts';

export const scenario = onRabbitMq('quorum');
