import { type Hazard, hazard } from '../../../model/hazard.ts';
import type { Management } from '../management.ts';
import type { SourceView } from './source.ts';
import { FIREHOSE, type RabbitSource } from './spec.ts';
import type { Tracing } from './tracing.ts';

// The hazards of a tap that reads the firehose.

/** Nothing but the version shows this. */
const BREAKS_DIRECT_REPLIES = /^3\.13\.[0-4](?!\d)/;

/** The broker turns each message into 0-9-1 for its record, inside the client's session. */
const FAILS_AMQP_1 =
  'While tracing is on, an AMQP 1.0 message with a type that 0-9-1 lacks, such as a UUID property, ends the session that sends or receives it.';

const OFF = hazard(
  'BLOCKING',
  'TRACING_OFF',
  "The vhost's tracing is off, as it is after each broker restart, so the firehose carries nothing. Switch it on with `rabbitmqctl trace_on -p VHOST`.",
);
const UNSEEN = hazard(
  'BLOCKING',
  'TRACING_OFF',
  "Each node has its own tracing switch, and the cluster runs more nodes than Tapline can ask. The firehose may lack what passes through the others. List every node in the broker's `nodes`, with a management address that answers.",
);
const ONLY_PUBLISHES = hazard(
  'NOTICE',
  'NOT_COVERED',
  'The firehose shows each publish, even one that reaches no queue or is rolled back. It does not show what the broker dead-letters through the default exchange. Its copies do not outlast a broker restart.',
);

function costOf({ production }: SourceView): Hazard {
  const names = [...new Set(production.map(({ destination }) => JSON.stringify(destination)))].sort();
  const others =
    names.length > 0 ? ` What is bound to the firehose gets records too: ${names.slice(0, 5).join(', ')}.` : '';
  return hazard(
    'HARMFUL',
    'TRACES_VHOST',
    `The default exchange is tapped by tracing the whole vhost. That costs the broker CPU for every publish and delivery there, on any exchange, and shows them to each user who may read ${FIREHOSE}.${others} Tapline keeps tracing on until the tap is removed, and without a gateway it stays on until the broker restarts. ${FAILS_AMQP_1} Accept this only for a vhost that such clients do not use.`,
  );
}

function rightsOf(isAdministrator: boolean, isOff: boolean): Hazard[] {
  if (isAdministrator) return [];
  const why = "Tapline's broker user lacks the tag administrator, so it cannot switch tracing on.";
  const remedy = 'Give it the tag, or run `rabbitmqctl trace_on -p VHOST` on each node.';
  return isOff
    ? [hazard('BLOCKING', 'MISSING_RIGHTS', `The vhost's tracing is off. ${why} ${remedy}`)]
    : [hazard('NOTICE', 'TRACING_OFF', `${why} After a broker restart, nothing is copied until somebody does.`)];
}

export async function firehoseHazards(
  management: Management,
  { vhost, exchange }: RabbitSource,
  view: SourceView,
  { isOn, hasUnseen }: Tracing,
  alternate: string | null,
): Promise<Hazard[]> {
  const isOff = [...isOn.values()].includes(false);
  if (exchange === FIREHOSE) return isOff ? [OFF] : hasUnseen ? [UNSEEN] : [];
  if (!view.exchange)
    return [hazard('BLOCKING', 'SOURCE_MISSING', `The vhost ${JSON.stringify(vhost)} does not exist. Check its name.`)];
  const query = { columns: 'rabbitmq_version', disable_stats: 'true' };
  const [tags, overview, connections] = await Promise.all([
    management.tags(),
    management.get<{ rabbitmq_version: string }>(['overview'], query),
    management.get<{ protocol?: string }[]>(['vhosts', vhost, 'connections'], {
      columns: 'protocol',
      disable_stats: 'true',
    }),
  ]);
  const hazards = [costOf(view), ONLY_PUBLISHES, ...rightsOf(tags.includes('administrator'), isOff)];
  if (hasUnseen) hazards.push(UNSEEN);
  if (alternate) {
    const message = `A policy gives ${FIREHOSE} ${alternate}, which would get a record of every publish and delivery in the vhost. So Tapline does not trace it. Narrow the policy's pattern.`;
    hazards.push(hazard('BLOCKING', 'TRACING_UNSAFE', message));
  }
  if (connections?.some(({ protocol = '' }) => /AMQP 1[-.]0/.test(protocol))) {
    const message = `The vhost has an AMQP 1.0 client. ${FAILS_AMQP_1} So Tapline does not trace it. Tap a named exchange.`;
    hazards.push(hazard('BLOCKING', 'TRACING_UNSAFE', message));
  }
  if (BREAKS_DIRECT_REPLIES.test(overview?.rabbitmq_version ?? '')) {
    const message =
      'On RabbitMQ 3.13.0 to 3.13.4, direct reply-to fails while tracing is on. Upgrade to 3.13.5 or later.';
    hazards.push(hazard('BLOCKING', 'TRACING_UNSAFE', message));
  }
  return hazards;
}
