import type { JSX } from 'preact';
import { graphql } from '../generated/gql.ts';
import type { BackupRowFragment, RestoreState } from '../generated/graphql.ts';
import { hrefOf } from '../routes.ts';
import { Badge, type Tone } from '../ui/badge.tsx';
import { words } from '../ui/format.ts';
import { Time } from '../ui/time.tsx';

graphql(`fragment BackupRow on Backup { id broker vhost isVhost kind source createdAt createdBy size summary }`);

/** Comparing, planning and taking all read a whole broker. */
export const BROKER_READ_MS = 300_000;

const TONES: Record<RestoreState, Tone> = {
  RUNNING: 'ours',
  SUCCEEDED: 'good',
  PARTIAL: 'warn',
  FAILED: 'bad',
  INTERRUPTED: 'bad',
};

export function placeOf({ broker, vhost }: { broker?: string | null; vhost?: string | null }): string {
  return `${broker ?? 'an uploaded file'}${vhost ? `, vhost ${vhost}` : ''}`;
}

export function BackupLink({ id, createdAt }: Pick<BackupRowFragment, 'id' | 'createdAt'>): JSX.Element {
  return (
    <a href={hrefOf({ view: 'backups', backup: id })}>
      <Time at={createdAt} />
    </a>
  );
}

export function RestoreBadge({ state }: { state: RestoreState }): JSX.Element {
  return <Badge tone={TONES[state]}>{words(state)}</Badge>;
}

export function BackToAll(): JSX.Element {
  return (
    <p>
      <a href={hrefOf({ view: 'backups' })}>All backups</a>
    </p>
  );
}
