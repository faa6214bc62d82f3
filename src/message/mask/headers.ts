import { type Envelope, type Header, MASKED } from '../../model/message.ts';
import { maskedBytes, maskedJson, maskedText } from './json.ts';
import type { MaskPaths } from './paths.ts';

/** Properties with a field of their own, and the other names under which protocols and brokers carry their values. */
const PROPERTIES = {
  messageId: ['message-id', 'message_id', 'JMSMessageID', 'NATIVE_MESSAGE_ID', '__HDR_MESSAGE_ID'],
  correlationId: ['correlation-id', 'correlation_id', 'JMSCorrelationID', 'mqtt.correlation.data'],
  replyTo: ['reply-to', 'reply_to', 'JMSReplyTo', '__HDR_REPLY_TO', 'mqtt.response.topic'],
  subject: ['JMSType', 'type'],
  groupId: ['group-id', 'JMSXGroupID', '_AMQ_GROUP_ID', '__HDR_GROUP_ID'],
  routingKey: ['routing-key', 'routing_key', 'routing-keys', 'CC'],
} as const;

type Property = keyof typeof PROPERTIES;

const FIELDS = Object.keys(PROPERTIES) as Property[];
const SYNONYMS = FIELDS.map((field) => [field, ...PROPERTIES[field]].map((name) => name.toLowerCase()));
/** Below this, AMQP 0-9-1 tables are kept as bytes, in which no name can be seen. */
const MAX_DEPTH = 31;

/** All that masking these names masks, in lower case. */
export function coveredNames(names: readonly string[]): Set<string> {
  return new Set(names.flatMap((name) => SYNONYMS.find((group) => group.includes(name)) ?? name));
}

function maskedHeader(header: Header, paths: MaskPaths): Header {
  const { name, type, value } = header;
  const isTable = type === 'MAP' || type === 'LIST';
  const rests = paths.descend([], name, type === 'LIST');
  if (paths.hides(rests)) return { name, type: 'STRING', value: MASKED };
  if (value === null) return header;
  if (type === 'BINARY') {
    const sent = Buffer.from(value, 'base64');
    const bytes = maskedBytes(sent, rests, paths);
    if (bytes === sent) return header;
    return bytes ? { name, type, value: bytes.toString('base64') } : { name, type: 'STRING', value: MASKED };
  }
  const kept = isTable
    ? maskedJson(value, rests, { paths, tableDepth: MAX_DEPTH })
    : maskedText(value, rests, { paths });
  return kept === value ? header : { name, type: kept === MASKED ? 'STRING' : type, value: kept };
}

/** `paths` has the mask's paths too, since producers copy parts of a body into headers. `names` has its headers alone. */
export function maskedHeaders(sent: Envelope, paths: MaskPaths, names: MaskPaths): Envelope {
  const envelope = { ...sent };
  for (const list of ['headers', 'brokerHeaders'] as const) {
    envelope[list] = sent[list].map((header) => maskedHeader(header, paths));
    if (envelope[list].some((header, index) => header !== sent[list][index])) envelope.maskedHeaders = true;
  }
  for (const field of FIELDS) {
    if (sent[field] === undefined || !names.hides(names.descend([], field, false))) continue;
    envelope[field] = MASKED;
    envelope.maskedHeaders = true;
    if (field === 'messageId' || field === 'correlationId') delete envelope[`${field}Type`];
  }
  return envelope;
}
