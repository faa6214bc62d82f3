import type { JSX } from 'preact';
import { useQuery } from '../api/use-query.ts';
import type { OwnedRecordQuery, ReleasableKind } from '../generated/graphql.ts';
import { hrefOf, type Route } from '../routes.ts';
import { present } from '../ui/format.ts';
import { HazardList } from '../ui/hazards.tsx';
import { Prose } from '../ui/prose.tsx';
import { Loaded } from '../ui/states.tsx';
import { Time } from '../ui/time.tsx';
import { Actions } from './actions.tsx';
import type { Input } from './draft.ts';
import { KINDS, nounOf, titleOf } from './kinds.ts';
import { OwnedRecord } from './operations.ts';
import { FileEntry, SetNotice, Spec, StatusBadges, StatusNotices } from './status.tsx';

type Owned = OwnedRecordQuery['ownedResources']['nodes'][number];

export function Details(variables: { broker: string; kind: ReleasableKind; name: string }): JSX.Element {
  const reading = useQuery(OwnedRecord, variables);
  const what = `${nounOf(variables.kind)} ${titleOf(variables)}`;
  return (
    <Loaded
      what={what}
      reading={reading}
      pick={(data) => data.ownedResources.nodes[0]}
      ifAbsent={`Tapline owns no ${what}.`}
    >
      {(owned) => <Record broker={variables.broker} kind={variables.kind} owned={owned} />}
    </Loaded>
  );
}

function Record({ broker, kind, owned }: { broker: string; kind: ReleasableKind; owned: Owned }): JSX.Element {
  const { status, installedAt, installedBy, adoptedAt, generation, reason, acceptedHazards } = owned;
  const { identity, fields, more = [], noun } = KINDS[kind];
  // Below `operator`, a divert's input is withheld, since a transformer may hold secrets.
  const input = (owned.installInput ?? { name: owned.name, ...('spec' in owned && owned.spec) }) as Input;
  const spec = Object.fromEntries([...identity, ...fields, ...more].map((key) => [key, input[key]]));
  return (
    <section class="card stack" aria-label={`${noun} ${titleOf(owned)}`}>
      <header class="row">
        <h2>
          <span class="muted">Tapline's {noun}</span> {titleOf(owned)}
        </h2>
        <span class="row grow">
          <StatusBadges owned={owned} />
        </span>
        <Actions owned={owned} />
      </header>
      <StatusNotices owned={owned} />
      <HazardList hazards={status.hazards.filter(({ message }) => !status.detail?.includes(message))} />
      <SetNotice set={owned.set} />
      <Spec
        input={{
          ...spec,
          onDrift: input.onDrift ?? 'REPORT',
          reason,
          acceptedHazards: acceptedHazards[0] && acceptedHazards,
        }}
      />
      <p class="muted">
        What is not listed has its default. Version {generation} was installed by {installedBy} at{' '}
        <Time at={installedAt} />.{' '}
        {adoptedAt && (
          <>
            It was adopted at <Time at={adoptedAt} />.
          </>
        )}
      </p>
      <ul class="row">
        {linksOf(broker, kind, input).map(([title, route]) => (
          <li key={title}>
            <a href={hrefOf(route)}>{title}</a>
          </li>
        ))}
      </ul>
      <p>
        <Prose text={owned.driftNotice} />
      </p>
      {'brokerXml' in owned && <FileEntry label="broker.xml" text={owned.brokerXml} notes={owned.brokerXmlNotes} />}
      {'brokerProperties' in owned && (
        <FileEntry label="broker.properties" text={owned.brokerProperties} notes={owned.brokerPropertiesNotes} />
      )}
    </section>
  );
}

function linksOf(broker: string, kind: ReleasableKind, input: Input): [string, Route][] {
  const { name, address, source, queue, destination, vhost: given = '/' } = input as Partial<{ [key: string]: string }>;
  const vhost = KINDS[kind].vendor === 'RABBITMQ' ? given : undefined;
  const routed = address ?? source ?? (['ADDRESS', 'EXCHANGE', 'ARTEMIS_QUEUE'].includes(kind) && name);
  const held = queue ?? (kind.endsWith('_QUEUE') ? name : kind === 'QUEUE_BINDING' && destination);
  return present<[string, Route]>(
    routed && [`Routing of ${routed}`, { view: 'routing', broker, name: routed, vhost }],
    held && [`Queue ${held}`, { view: 'queue', broker, name: held, vhost }],
  );
}
