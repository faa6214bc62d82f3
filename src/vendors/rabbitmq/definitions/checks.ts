import { declaredQueueType, defaultQueueType, flagOf } from './compare.ts';
import type { Document } from './document.ts';
import { accountOf, type Entry, isLink } from './entry.ts';
import { type Concern, concern, type Finding } from './findings.ts';
import { fieldsOf } from './json.ts';
import { hasPlaceholderPassword, whyPasswordUnusable } from './passwords.ts';
import { pluginConcerns, policyConcerns, rejected, wholeNumberConcerns } from './policy-keys.ts';
import type { Target } from './target.ts';

/** JSON has one kind of integer where AMQP has several, and the export spells binary and void values as text. */
export function hasLossyArguments({ list, fields }: Entry): boolean {
  const isLossy = (value: unknown): boolean =>
    typeof value === 'string' ? value === 'undefined' || value.startsWith('Not UTF-8') : typeof value !== 'boolean';
  return list === 'bindings' && Object.values(fieldsOf(fields.arguments)).some(isLossy);
}

function userConcerns({ fields }: Entry): Concern[] {
  const concerns = 'tags' in fields ? [] : [rejected('a user needs "tags", which may be empty')];
  const why = whyPasswordUnusable(fields);
  if (why) {
    const remedy = 'Give it one of them, or "password_hash": "" for an account without a password.';
    concerns.push(concern('BLOCKING', 'PASSWORD_UNUSABLE', `A user ${why}. ${remedy}`));
  }
  if (hasPlaceholderPassword(fields)) {
    const text = 'A password looks like a placeholder, and would be set just as it is written.';
    concerns.push(concern('HARMFUL', 'PASSWORD_UNUSABLE', text));
  }
  return concerns;
}

function linkConcerns({ fields }: Entry, target: Target): Concern[] {
  if (fields.component === 'shovel') {
    const text =
      'Shovels start at once and take messages from the source that their URIs name, which may be another broker or vhost.';
    return [...pluginConcerns('shovel', target), concern('HARMFUL', 'SHOVELS_START', text)];
  }
  const text = 'Federation connects at once to the upstreams that a policy names, and federated queues take messages.';
  return [...pluginConcerns('federation', target), concern('NOTICE', 'FEDERATION_STARTS', text)];
}

function exchangeConcerns({ fields: { type } }: Entry, { exchangeTypes }: Target): Concern[] {
  if (typeof type !== 'string') return [rejected('an exchange needs a "type"')];
  if (exchangeTypes?.includes(type) ?? true) return [];
  const text = `The broker has no exchange type ${JSON.stringify(type)}. Enable its plugin first.`;
  return [concern('BLOCKING', 'PLUGIN_MISSING', text)];
}

function queueConcerns(entry: Entry, file: Document, { live }: Target): Concern[] {
  const { fields, vhost } = entry;
  const concerns = wholeNumberConcerns(fieldsOf(fields.arguments), 'x-');
  if (entry.name === '') concerns.push(rejected('a queue needs a name'));
  const type = declaredQueueType(entry);
  if (
    (type === 'quorum' || type === 'stream') &&
    (!flagOf(fields.durable, true) || flagOf(fields.auto_delete, false))
  ) {
    concerns.push(rejected('a quorum queue or stream must be durable, and not auto-delete'));
  }
  const becomes = type === undefined ? (live.queueTypeIn(vhost) ?? 'classic') : 'classic';
  if (becomes === 'classic') return concerns;
  const home = file.isVhost
    ? file.root
    : file.entries.find(({ list, name }) => list === 'vhosts' && name === vhost)?.fields;
  if (defaultQueueType(fieldsOf(home)) === becomes) return concerns;
  const text = `Queues without "x-queue-type" would be made as ${becomes}, the vhost's default. Add the argument to keep them classic.`;
  return [...concerns, concern('HARMFUL', 'QUEUE_TYPE_CHANGES', text)];
}

function concernsByList(entry: Entry, file: Document, target: Target): Concern[] {
  const { list, fields } = entry;
  if (list === 'users') return userConcerns(entry);
  if (list === 'vhosts') {
    const isIgnored =
      (defaultQueueType(fields) ?? 'classic') !== (defaultQueueType({ metadata: fields.metadata }) ?? 'classic');
    const text = 'The import reads a vhost\'s "default_queue_type" only under "metadata". Move it there.';
    return isIgnored ? [concern('BLOCKING', 'IMPORT_WOULD_FAIL', text)] : [];
  }
  if (entry.section === 'limits' && fieldsOf(fields.value)['max-connections'] === 0) {
    return [
      concern(
        'HARMFUL',
        'LOCKS_OUT_ROLES',
        "With max-connections 0 nobody can connect to the vhost, Tapline's taps included.",
      ),
    ];
  }
  if (list === 'exchanges') return exchangeConcerns(entry, target);
  if (list === 'queues') return queueConcerns(entry, file, target);
  if (list === 'permissions' || list === 'topic_permissions') {
    const missing = [...(list === 'permissions' ? ['configure'] : []), 'write', 'read'];
    return missing.filter((key) => typeof fields[key] !== 'string').map((key) => rejected(`it needs "${key}" as text`));
  }
  if (list.endsWith('parameters') && fields.value === undefined) return [rejected('a parameter needs a "value"')];
  if (isLink(entry)) return linkConcerns(entry, target);
  if (!hasLossyArguments(entry)) return policyConcerns(entry, target);
  const text =
    "A backup keeps a binding's argument values but not their AMQP types. A client that binds again may make a second binding, and its unbind may leave this one.";
  return [concern('NOTICE', 'ARGUMENT_TYPES_LOST', text)];
}

/** What speaks against writing this object. */
export function concernsOf(entry: Entry, file: Document, target: Target): Concern[] {
  const concerns = concernsByList(entry, file, target);
  if (accountOf(entry) === null || !target.live.entries.has(entry.key)) return concerns;
  const text = "Accounts go back to the backup's state: a password or right that was withdrawn since works again.";
  return [...concerns, concern('NOTICE', 'ACCOUNTS_OVERWRITTEN', text)];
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
      const text = 'The vhost would have more queues than its "max-queues" allows. Raise the limit first.';
      return { ...concern('BLOCKING', 'IMPORT_WOULD_FAIL', text), entry };
    });
}
