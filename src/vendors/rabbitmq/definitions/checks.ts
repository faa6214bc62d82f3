import { type Hazard, hazard } from '../../../model/hazard.ts';
import { declaredQueueType, defaultQueueType, flagOf } from './compare.ts';
import type { Document } from './document.ts';
import { accountOf, type Entry, isLink } from './entry.ts';
import type { Finding } from './findings.ts';
import { fieldsOf } from './json.ts';
import { hasPlaceholderPassword, whyPasswordUnusable } from './passwords.ts';
import { pluginHazards, policyHazards, rejected, wholeNumberHazards } from './policy-keys.ts';
import type { Target } from './target.ts';

/** JSON has one kind of integer where AMQP has several, and the export spells binary and void values as text. */
export function hasLossyArguments({ list, fields }: Entry): boolean {
  const isLossy = (value: unknown): boolean =>
    typeof value === 'string' ? value === 'undefined' || value.startsWith('Not UTF-8') : typeof value !== 'boolean';
  return list === 'bindings' && Object.values(fieldsOf(fields.arguments)).some(isLossy);
}

function userHazards({ fields }: Entry): Hazard[] {
  const hazards = 'tags' in fields ? [] : [rejected('a user needs "tags", which may be empty')];
  const why = whyPasswordUnusable(fields);
  if (why) {
    const remedy = 'Give it one of them, or "password_hash": "" for an account without a password.';
    hazards.push(hazard('BLOCKING', 'PASSWORD_UNUSABLE', `A user ${why}. ${remedy}`));
  }
  if (hasPlaceholderPassword(fields)) {
    const message = 'A password looks like a placeholder, and would be set just as it is written.';
    hazards.push(hazard('HARMFUL', 'PASSWORD_UNUSABLE', message));
  }
  return hazards;
}

function linkHazards({ fields }: Entry, target: Target): Hazard[] {
  if (fields.component === 'shovel') {
    const message =
      'Shovels start at once and take messages from the source that their URIs name, which may be another broker or vhost.';
    return [...pluginHazards('shovel', target), hazard('HARMFUL', 'SHOVELS_START', message)];
  }
  const message =
    'Federation connects at once to the upstreams that a policy names, and federated queues take messages.';
  return [...pluginHazards('federation', target), hazard('NOTICE', 'FEDERATION_STARTS', message)];
}

function exchangeHazards({ fields: { type } }: Entry, { exchangeTypes }: Target): Hazard[] {
  if (typeof type !== 'string') return [rejected('an exchange needs a "type"')];
  if (exchangeTypes?.includes(type) ?? true) return [];
  const message = `The broker has no exchange type ${JSON.stringify(type)}. Enable its plugin first.`;
  return [hazard('BLOCKING', 'PLUGIN_MISSING', message)];
}

function queueHazards(entry: Entry, file: Document, { live }: Target): Hazard[] {
  const { fields, vhost } = entry;
  const hazards = wholeNumberHazards(fieldsOf(fields.arguments), 'x-');
  if (entry.name === '') hazards.push(rejected('a queue needs a name'));
  const type = declaredQueueType(entry);
  if (
    (type === 'quorum' || type === 'stream') &&
    (!flagOf(fields.durable, true) || flagOf(fields.auto_delete, false))
  ) {
    hazards.push(rejected('a quorum queue or stream must be durable, and not auto-delete'));
  }
  const becomes = type === undefined ? (live.queueTypeIn(vhost) ?? 'classic') : 'classic';
  if (becomes === 'classic') return hazards;
  const home = file.isVhost
    ? file.root
    : file.entries.find(({ list, name }) => list === 'vhosts' && name === vhost)?.fields;
  if (defaultQueueType(fieldsOf(home)) === becomes) return hazards;
  const message = `Queues without "x-queue-type" would be made as ${becomes}, the vhost's default. Add the argument to keep them classic.`;
  return [...hazards, hazard('HARMFUL', 'QUEUE_TYPE_CHANGES', message)];
}

function hazardsByList(entry: Entry, file: Document, target: Target): Hazard[] {
  const { list, fields } = entry;
  if (list === 'users') return userHazards(entry);
  if (list === 'vhosts') {
    const isIgnored =
      (defaultQueueType(fields) ?? 'classic') !== (defaultQueueType({ metadata: fields.metadata }) ?? 'classic');
    const message = 'The import reads a vhost\'s "default_queue_type" only under "metadata". Move it there.';
    return isIgnored ? [hazard('BLOCKING', 'IMPORT_WOULD_FAIL', message)] : [];
  }
  if (entry.section === 'limits' && fieldsOf(fields.value)['max-connections'] === 0) {
    const message = "With max-connections 0 nobody can connect to the vhost, Tapline's taps included.";
    return [hazard('HARMFUL', 'LOCKS_OUT_ROLES', message)];
  }
  if (list === 'exchanges') return exchangeHazards(entry, target);
  if (list === 'queues') return queueHazards(entry, file, target);
  if (list === 'permissions' || list === 'topic_permissions') {
    const missing = [...(list === 'permissions' ? ['configure'] : []), 'write', 'read'];
    return missing.filter((key) => typeof fields[key] !== 'string').map((key) => rejected(`it needs "${key}" as text`));
  }
  if (list.endsWith('parameters') && fields.value === undefined) return [rejected('a parameter needs a "value"')];
  if (isLink(entry)) return linkHazards(entry, target);
  if (!hasLossyArguments(entry)) return policyHazards(entry, target);
  const message =
    "A backup keeps a binding's argument values but not their AMQP types. A client that binds again may make a second binding, and its unbind may leave this one.";
  return [hazard('NOTICE', 'ARGUMENT_TYPES_LOST', message)];
}

/** What speaks against writing this object. */
export function entryHazards(entry: Entry, file: Document, target: Target): Hazard[] {
  const hazards = hazardsByList(entry, file, target);
  if (accountOf(entry) === null || !target.live.entries.has(entry.key)) return hazards;
  const message = "Accounts go back to the backup's state: a password or right that was withdrawn since works again.";
  return [...hazards, hazard('NOTICE', 'ACCOUNTS_OVERWRITTEN', message)];
}

/** The import checks the limit that the vhost has, and each declaration the one that it has by then. */
export function queueLimitFindings(written: readonly Entry[], { live }: Target): Finding[] {
  const queuesIn = (entries: readonly Entry[], vhost: string | null): number =>
    entries.filter((entry) => entry.list === 'queues' && entry.vhost === vhost).length;
  return [...live.document.entries, ...written]
    .filter(({ section, fields, vhost }) => {
      const most = section === 'limits' ? fieldsOf(fields.value)['max-queues'] : undefined;
      if (typeof most !== 'number' || most < 0) return false;
      const added = queuesIn(written, vhost);
      return added > 0 && added + queuesIn(live.document.entries, vhost) > most;
    })
    .map((entry) => {
      const message = 'The vhost would have more queues than its "max-queues" allows. Raise the limit first.';
      return { ...hazard('BLOCKING', 'IMPORT_WOULD_FAIL', message), entry };
    });
}
