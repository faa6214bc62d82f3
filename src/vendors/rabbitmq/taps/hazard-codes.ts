/** The hazard codes of taps on RabbitMQ. */
export const RABBITMQ_TAP_HAZARDS = {
  WRONG_SOURCE_KIND: "The tap's source is for another kind of broker.",
  DEFAULT_EXCHANGE: 'Nothing can be bound to the default exchange.',
  STEALS_TRAFFIC: 'The exchange may give each message to one binding only, so a tap would take it from production.',
  AUTO_DELETE_SOURCE: 'The exchange is deleted with its last binding, which a tap delays or brings about.',
  UNROUTED_KEYS: 'The tap binds keys that production lacks, which stops mandatory returns and the alternate exchange.',
  FOLLOWS_BINDINGS: "The tap follows production's bindings with a lag.",
  CONFIRMS_WAIT: "Publisher confirms wait for the tap's queue too.",
  READABLE_BY_OTHERS: "Other broker users can read the tap's queue.",
  NOT_COVERED: 'Some messages are not copied, such as those that go to the alternate exchange.',
  ROUTED_ONWARD: 'A message bound for another exchange counts as routed once the tap takes it.',
  GOES_WITH_GATEWAY: "The exchange has an alternate exchange, so the tap's queue goes with its gateway.",
  STARVES_ALTERNATE: 'A buffer that outlasts its gateway can keep messages from the alternate exchange.',
  UNFOLLOWED_BINDING: "The tap cannot copy one of production's bindings, and misses its messages.",
  TRACING_OFF: "The source is the firehose, and the vhost's tracing is off on a node, or cannot be checked there.",
} as const;
