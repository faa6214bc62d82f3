import { unescape as unescapeUrl } from 'node:querystring';
import type { Envelope, MessageOrigin } from '../model/message.ts';
import { KEPT_PREFIX, RESERVED_PREFIX } from '../model/tap.ts';
import { valueIn } from './header-values.ts';

type Headers = (name: string) => string | null;

const NOWHERE: MessageOrigin = { address: null, queue: null, routingKey: null, reason: null, error: null, at: null };

function timeIn(text: string | null): number | null {
  // NServiceBus writes `2030-01-31 09:30:00:120000 Z`.
  const time = Date.parse(text?.replace(/^(\S+) ([\d:]{8}):(\d{3})\d* Z$/, '$1T$2.$3Z') ?? '');
  return Number.isNaN(time) ? null : time;
}

function errorOf(type: string | null, message: string | null): string | null {
  return [type, message].filter(Boolean).join(': ') || null;
}

function springAmqp(header: Headers): MessageOrigin | null {
  const [exchange, routingKey] = [header('x-original-exchange'), header('x-original-routingKey')];
  const address = exchange?.startsWith(RESERVED_PREFIX) ? header(`${KEPT_PREFIX}exchange`) : exchange;
  const error = header('x-exception-message');
  if (address === null && error === null) return null;
  // It names no queue, but the default exchange's key is one.
  return { ...NOWHERE, address, routingKey, queue: address === '' ? routingKey : null, reason: 'republished', error };
}

function massTransit(header: Headers): MessageOrigin | null {
  const [reason, input] = [header('MT-Reason'), header('MT-Fault-InputAddress')];
  if (reason === null && input === null) return null;
  const name = input
    ?.split('?')[0]
    ?.split(/^queue:|\//)
    .at(-1);
  const error = errorOf(header('MT-Fault-ExceptionType'), header('MT-Fault-Message'));
  return {
    ...NOWHERE,
    queue: name ? unescapeUrl(name) : null,
    reason,
    error,
    at: timeIn(header('MT-Fault-Timestamp')),
  };
}

function nServiceBus(header: Headers): MessageOrigin | null {
  const queue = header('NServiceBus.FailedQ');
  if (queue === null) return null;
  const error = errorOf(header('NServiceBus.ExceptionInfo.ExceptionType'), header('NServiceBus.ExceptionInfo.Message'));
  return { ...NOWHERE, queue, reason: 'failed', error, at: timeIn(header('NServiceBus.TimeOfFailure')) };
}

/**
 * A framework that sends a failed message on by itself says why in headers, which stay on it from then on. So the
 * broker's `marked` counts if it tells of a later failure in another queue. An expiry may only be a framework's wait.
 */
export function originOf(
  { headers, brokerHeaders }: Envelope,
  marked: Partial<MessageOrigin> | null,
): MessageOrigin | null {
  const all = [...headers, ...brokerHeaders];
  const header: Headers = (name) => valueIn(all, name);
  const told = springAmqp(header) ?? massTransit(header) ?? nServiceBus(header);
  const ofBroker = marked && { ...NOWHERE, ...marked };
  if (!told || !ofBroker) return told ?? ofBroker;
  const isEarlier = ofBroker.at !== null && told.at !== null && ofBroker.at < told.at;
  if (isEarlier || ofBroker.reason === 'expired' || ofBroker.queue === told.queue) return told;
  return told.queue === null ? { ...ofBroker, error: told.error } : ofBroker;
}
