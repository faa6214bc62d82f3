/** The one table of the versions that the suites run, oldest first. The README's limits are generated from it. */
export const TESTED = {
  Artemis: ['2.28.0', '2.31.2', '2.33.0', '2.40.0', '2.57.0'],
  RabbitMQ: ['3.13.7', '4.2.5'],
  PostgreSQL: ['14.23', '18.6'],
} as const;
