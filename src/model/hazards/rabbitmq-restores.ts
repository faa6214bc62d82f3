/** The hazard codes of restores on RabbitMQ. */
export const RABBITMQ_RESTORE_HAZARDS = {} as const;
