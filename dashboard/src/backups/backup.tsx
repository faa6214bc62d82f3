import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Problem } from '../api/client.ts';
import { mutate, type Refusal } from '../api/mutate.ts';
import { useQuery } from '../api/use-query.ts';
import { graphql } from '../generated/gql.ts';
import type { BackupDetailsFragment } from '../generated/graphql.ts';
import { navigate, type PageProps } from '../routes.ts';
import { Badge } from '../ui/badge.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { dateTime, size, words } from '../ui/format.ts';
import { Confirmation, RefusalNotice } from '../ui/hazards.tsx';
import { Prose } from '../ui/prose.tsx';
import { FactList } from '../ui/records.tsx';
import { Loaded, Notice } from '../ui/states.tsx';
import { Time } from '../ui/time.tsx';
import { Comparison } from './compare.tsx';
import { saveBackup } from './files.ts';
import { BackToAll, placeOf } from './parts.tsx';
import { RestoreDialog } from './restore-dialog.tsx';

const OneBackup = graphql(`
  query OneBackup($id: ID!) { backup(id: $id) { ...BackupDetails } }
  fragment BackupDetails on Backup { ...BackupRow brokerVersion containsCredentials omitted sha256 }
`);

const BackupXmlNotes = graphql(`query BackupXmlNotes($id: ID!) { backup(id: $id) { brokerXmlNotes } }`);

const RemoveBackup = graphql(`
  mutation RemoveBackup($id: ID!) { removeBackup(input: { id: $id }) { __typename ...Refusal } }
`);

interface Props extends PageProps<'backups'> {
  backup: BackupDetailsFragment;
}

export function BackupPage({ id, route }: PageProps<'backups'> & { id: string }): JSX.Element {
  const reading = useQuery(OneBackup, { id });
  return (
    <>
      <BackToAll />
      {!reading.data?.backup && <h1>Backup</h1>}
      <Loaded
        what="The backup"
        reading={reading}
        pick={(data) => data.backup}
        ifAbsent="There is no such backup. It may have expired or been removed."
      >
        {(backup) => <Details backup={backup} route={route} />}
      </Loaded>
    </>
  );
}

function Details({ backup, route }: Props): JSX.Element {
  const [dialog, setDialog] = useState<'restore' | 'remove'>();
  const [saving, setSaving] = useState<{ format: 'json' | 'xml'; isDone?: boolean; problem?: Problem }>();
  const isSaving = saving && !saving.isDone;
  const close = (): void => setDialog(undefined);

  async function save(format: 'json' | 'xml'): Promise<void> {
    if (isSaving) return;
    setSaving({ format });
    setSaving({ format, isDone: true, problem: await saveBackup(backup, format) });
  }

  return (
    <>
      <header class="row">
        <h1>Backup of {placeOf(backup)}</h1>
        <Badge>{words(backup.source)}</Badge>
      </header>
      <div class="row">
        <button type="button" onClick={() => save('json')}>
          Download
        </button>
        {backup.kind === 'ARTEMIS' && (
          <button type="button" onClick={() => save('xml')}>
            Download as broker.xml
          </button>
        )}
        <button type="button" onClick={() => setDialog('remove')}>
          Remove backup
        </button>
        <button type="button" class="primary" onClick={() => setDialog('restore')}>
          Restore backup
        </button>
        <span class="muted" role="status">
          {isSaving && 'Downloading…'}
        </span>
      </div>
      {saving?.problem && <RefusalNotice refusal={saving.problem} />}
      {saving?.format === 'xml' && !saving.problem && <XmlNotes id={backup.id} />}
      {backup.containsCredentials && (
        <Notice tone="warn">It holds passwords or their hashes, and a downloaded file is not encrypted.</Notice>
      )}
      <section class="card" aria-label="Backup">
        <FactList
          facts={[
            ['Stored', <Time key="at" at={backup.createdAt} />],
            ['By', backup.createdBy],
            ['Broker', `${backup.kind === 'ARTEMIS' ? 'Artemis' : 'RabbitMQ'} ${backup.brokerVersion ?? ''}`],
            ['Holds', backup.summary],
            ['Lacks', backup.omitted.length > 0 && <Sentences key="omitted" all={backup.omitted} />],
            ['Size', size(backup.size)],
            ['Id', <code key="id">{backup.id}</code>],
            ['SHA-256', <code key="hash">{backup.sha256}</code>],
          ]}
        />
      </section>
      <Comparison backup={backup} route={route} />
      {dialog === 'restore' && <RestoreDialog backup={backup} onClose={close} />}
      {dialog === 'remove' && <RemoveDialog backup={backup} onClose={close} />}
    </>
  );
}

function Sentences({ all }: { all: string[] }): JSX.Element {
  return (
    <ul>
      {all.map((text) => (
        <li key={text}>
          <Prose text={text} />
        </li>
      ))}
    </ul>
  );
}

function XmlNotes({ id }: { id: string }): JSX.Element {
  const reading = useQuery(BackupXmlNotes, { id }, { polls: false });
  return (
    <Loaded what="What the XML leaves out" reading={reading} pick={(data) => data.backup?.brokerXmlNotes}>
      {(notes) =>
        notes.length > 0 && (
          <div class="notice plain">
            <strong>About the XML</strong>
            <Sentences all={notes} />
          </div>
        )
      }
    </Loaded>
  );
}

function RemoveDialog({ backup, onClose }: Pick<Props, 'backup'> & { onClose(): void }): JSX.Element {
  async function remove(): Promise<Refusal | undefined> {
    const { failure } = await mutate(RemoveBackup, { id: backup.id });
    if (!failure) navigate({ view: 'backups' }, { replace: true });
    return failure;
  }
  return (
    <Dialog title="Remove the backup" onClose={onClose}>
      <Notice tone="warn">
        The backup of {placeOf(backup)} from {dateTime(backup.createdAt)} is deleted for good.
        {backup.source === 'SAFETY' && ' It is what undoes a restore.'}
      </Notice>
      <Confirmation hazards={[]} verb="Remove" isDanger apply={remove} />
    </Dialog>
  );
}
