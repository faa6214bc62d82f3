import { type Hazard, hazard, invalidField } from '../../../model/hazard.ts';
import { RESERVED_PREFIX, type TapSpec } from '../../../model/tap.ts';
import { whyNotAddressable } from '../management.ts';
import { awaited } from '../routing/model.ts';
import type { Route } from './bindings.ts';
import { coverage, listRoutes, type Routes, TAPPABLE_TYPES } from './routes.ts';
import type { SourceView } from './source.ts';
import { boundExchange, type RabbitSource } from './spec.ts';

const MAX_NAME_BYTES = 255;
const MAX_KEYS = 1000;

const CONFIRMS_WAIT = hazard(
  'NOTICE',
  'CONFIRMS_WAIT',
  "Publisher confirms wait for the tap's queue as for any other, so a slow tap queue slows them. They do not wait for Tapline.",
);
const FOLLOWS_BINDINGS = hazard(
  'NOTICE',
  'FOLLOWS_BINDINGS',
  "The tap follows production's bindings once in each `reconcileInterval`, and only while a gateway runs. A binding found late is a gap. Until an unbind is followed, the tap still takes that key's messages, so they are not returned to a mandatory publisher.",
);
const CHECKS_BINDINGS = hazard(
  'NOTICE',
  'FOLLOWS_BINDINGS',
  "Production's bindings cover the tap's keys now. If it unbinds one, the tap still takes that key's messages, which are then not returned to a mandatory publisher. That lasts until a running gateway sees it, or for good if UNROUTED_KEYS was accepted.",
);

export function validateTap({ source }: TapSpec): Hazard[] {
  if (!source.rabbitmq) {
    const message = 'This broker is RabbitMQ, so the source must be `rabbitmq`, with an exchange.';
    return [invalidField('WRONG_SOURCE_KIND', 'source', message)];
  }
  const { exchange, bindingKeys } = source.rabbitmq;
  if (exchange === '' && bindingKeys) {
    const message =
      'The firehose cannot choose among the queues of the default exchange. Leave out bindingKeys, and filter by `routingKey` when you read.';
    return [invalidField('DEFAULT_EXCHANGE', 'source.rabbitmq.bindingKeys', message)];
  }
  if (exchange.startsWith(RESERVED_PREFIX))
    return [
      invalidField(
        'RESERVED_NAME',
        'source.rabbitmq.exchange',
        `Names that start \`${RESERVED_PREFIX}\` are Tapline's own.`,
      ),
    ];
  const isLong = (text: string): boolean => Buffer.byteLength(text) > MAX_NAME_BYTES;
  for (const part of ['vhost', 'exchange'] as const) {
    const name = part === 'vhost' ? source.rabbitmq.vhost : boundExchange(source.rabbitmq);
    const why = name === '' || isLong(name) ? `It must have 1 to ${MAX_NAME_BYTES} bytes.` : whyNotAddressable(name);
    const message = `The ${part} ${JSON.stringify(name.slice(0, 200))} cannot be tapped. ${why}`;
    if (why) return [invalidField('UNSAFE_NAME', `source.rabbitmq.${part}`, message)];
  }
  if (bindingKeys && (bindingKeys.length > MAX_KEYS || bindingKeys.some(isLong))) {
    const message = `A tap takes up to ${MAX_KEYS} binding keys, of up to ${MAX_NAME_BYTES} bytes each.`;
    return [invalidField('UNSAFE_NAME', 'source.rabbitmq.bindingKeys', message)];
  }
  return [];
}

function unroutedHazard(type: string, unrouted: readonly Route[], alternate: string | null): Hazard {
  const subject =
    type === 'fanout' || type === 'headers'
      ? `A ${type} exchange ignores keys, so the tap would take every message, and production does not.`
      : `Production has no binding that covers ${listRoutes(unrouted)}.`;
  const isLiteral = type === 'direct' && unrouted.some(({ value }) => /[#*]/.test(value));
  const starved = alternate ? `, and no longer reaches ${alternate}, so production loses it` : '';
  return hazard(
    'HARMFUL',
    'UNROUTED_KEYS',
    `${subject}${isLiteral ? ' On a direct exchange `#` and `*` are no wildcards.' : ''} A message that only the tap takes counts as routed: it is no longer returned to a mandatory publisher${starved}. Leave out bindingKeys to follow production's bindings.`,
  );
}

/** Where one binding would end that hazard. */
function untilRouted(
  { vhost, exchange }: RabbitSource,
  type: string,
  [route, ...more]: readonly Route[],
): Pick<Hazard, 'awaits'> {
  if (route?.by !== 'key' || more.length > 0) return {};
  return {
    awaits: type === 'fanout' ? awaited.binding(vhost, exchange) : awaited.binding(vhost, exchange, route.value),
  };
}

function bufferHazards({ keepBuffer }: RabbitSource, alternate: string | null): Hazard[] {
  if (keepBuffer) {
    const message = `With keepBuffer, the tap stays bound while no gateway runs. If production then unbinds a key, its messages go to the tap alone, and never reach ${alternate ?? 'any alternate exchange that this exchange is given'}. Production loses them.`;
    return [hazard('HARMFUL', 'STARVES_ALTERNATE', message)];
  }
  const message = `The tap's queue goes with its gateway, so that it cannot keep messages from ${alternate}. What is sent while no gateway runs is a gap. To buffer it at that risk, set keepBuffer.`;
  return alternate ? [hazard('NOTICE', 'GOES_WITH_GATEWAY', message)] : [];
}

export function sourceHazards(
  source: RabbitSource,
  { exchange, production }: SourceView,
  { unrouted, unfollowed }: Routes,
  alternate: string | null,
): Hazard[] {
  const subject = `The exchange ${JSON.stringify(source.exchange)} in vhost ${JSON.stringify(source.vhost)}`;
  if (!exchange) {
    const message = `${subject} does not exist. Check both names, or declare it first.`;
    return [
      { ...hazard('BLOCKING', 'SOURCE_MISSING', message), awaits: awaited.exchange(source.vhost, source.exchange) },
    ];
  }
  if (!TAPPABLE_TYPES.includes(exchange.type)) {
    const message = `${subject} has the type ${JSON.stringify(exchange.type)}, where a tap could take messages in place of production's queues. Tap an exchange that feeds it, or put a fanout exchange in front of it and tap that.`;
    return [hazard('BLOCKING', 'STEALS_TRAFFIC', message)];
  }
  const hazards = [CONFIRMS_WAIT, ...bufferHazards(source, alternate)];
  const add = (...parts: Parameters<typeof hazard>): number => hazards.push(hazard(...parts));
  if (exchange.auto_delete) {
    const message = `${subject} is auto-delete. The tap's bindings keep it after production's last one has gone, and their removal then deletes it.`;
    add('HARMFUL', 'AUTO_DELETE_SOURCE', message);
  }
  if (unrouted.length > 0)
    hazards.push({
      ...unroutedHazard(exchange.type, unrouted, alternate),
      ...untilRouted(source, exchange.type, unrouted),
    });
  else if (!alternate) hazards.push(source.bindingKeys ? CHECKS_BINDINGS : FOLLOWS_BINDINGS);
  if (alternate) {
    const message = `A message that no binding takes goes to ${alternate} and is not copied. To see those, tap that exchange too.`;
    add('NOTICE', 'NOT_COVERED', message);
  }
  const reachesQueue = coverage(
    exchange.type,
    production.filter(({ isToQueue }) => isToQueue).map(({ route }) => route),
  );
  if (production.some(({ route }) => !reachesQueue(route))) {
    const message = `${subject} is bound to other exchanges. A message that the tap takes on such a binding's key counts as routed, so it is not returned to a mandatory publisher even if no queue behind them takes it.`;
    add('HARMFUL', 'ROUTED_ONWARD', message);
  }
  if (source.bindingKeys) return hazards;
  if (unfollowed.length > 0) {
    const message = `The tap cannot follow ${listRoutes(unfollowed)}, and misses those messages: the management API does not show binary or void values exactly.`;
    add('HARMFUL', 'UNFOLLOWED_BINDING', message);
  }
  if (production.length === 0) {
    const message = `${subject} has no binding, so nothing is copied yet.`;
    hazards.push({
      ...hazard('NOTICE', 'NOT_COVERED', message),
      awaits: awaited.binding(source.vhost, source.exchange),
    });
  }
  return hazards;
}
