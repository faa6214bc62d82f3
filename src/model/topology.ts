/** Reads what a RabbitMQ broker has, whoever made it. */
export type TopologyFacet = Record<string, never>;
