/** The hazard codes of taps on RabbitMQ. */
export const RABBITMQ_TAP_HAZARDS = {} as const;
