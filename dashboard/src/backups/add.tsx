import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { mutate, type Refusal } from '../api/mutate.ts';
import { useQuery } from '../api/use-query.ts';
import { graphql } from '../generated/gql.ts';
import type { BrokerKindsQuery, HazardCode } from '../generated/graphql.ts';
import { navigate } from '../routes.ts';
import { BrokerKinds } from '../taps/broker-kinds.ts';
import { WayOut } from '../taps/record.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Confirmation } from '../ui/hazards.tsx';
import { SelectField, TextField } from '../ui/labelled.tsx';
import { Loaded } from '../ui/states.tsx';
import { uploadBackup } from './files.ts';
import { BROKER_READ_MS } from './parts.tsx';

const CreateBackup = graphql(`
  mutation CreateBackup($input: CreateBackupInput!) {
    createBackup(input: $input) { __typename ... on CreateBackupSuccess { backup { id } } ...Refusal }
  }
`);

export function TakeDialog({ broker, onClose }: { broker: string | undefined; onClose(): void }): JSX.Element {
  const reading = useQuery(BrokerKinds, {}, { polls: false });
  return (
    <Dialog title="Take a backup" onClose={onClose}>
      <Loaded what="Brokers" reading={reading} pick={(data) => data.brokers}>
        {(brokers) => <Taking brokers={brokers} first={broker} />}
      </Loaded>
      {!reading.data && <WayOut reading={reading} />}
    </Dialog>
  );
}

function Taking({ brokers, first }: BrokerKindsQuery & { first: string | undefined }): JSX.Element {
  const [broker, setBroker] = useState(first ?? brokers[0]?.name ?? '');
  const [vhost, setVhost] = useState('');
  const hasVhosts = brokers.find(({ name }) => name === broker)?.kind === 'RABBITMQ';
  const target = { broker, vhost: (hasVhosts && vhost.trim()) || undefined };

  async function take(acceptHazards: HazardCode[]): Promise<Refusal | undefined> {
    const input = { ...target, acceptHazards };
    const { success, failure } = await mutate(CreateBackup, { input }, { timeoutMs: BROKER_READ_MS });
    if (success) navigate({ view: 'backups', backup: success.backup.id });
    return failure;
  }

  return (
    <>
      <div class="fields">
        <SelectField
          label="Broker"
          value={broker}
          options={brokers.map(({ name }) => [name, name])}
          onInput={setBroker}
        />
        {hasVhosts && <TextField label="Vhost" value={vhost} placeholder="The whole broker" onInput={setVhost} />}
      </div>
      <Confirmation key={JSON.stringify(target)} hazards={[]} verb="Take" apply={take}>
        <p class="muted">The gateway keeps it encrypted, until you remove it.</p>
      </Confirmation>
    </>
  );
}

export function UploadDialog({ onClose }: { onClose(): void }): JSX.Element {
  const [file, setFile] = useState<File>();

  async function upload(): Promise<Refusal | undefined> {
    const { result, problem } = await uploadBackup(file as File);
    if (result) navigate({ view: 'backups', backup: result.id });
    return problem;
  }

  return (
    <Dialog title="Upload a backup" onClose={onClose}>
      <label>
        A backup's file, or RabbitMQ's own definitions
        <input type="file" onChange={(event) => setFile(event.currentTarget.files?.[0])} />
      </label>
      <Confirmation key={`${file?.name} ${file?.lastModified}`} hazards={file && []} verb="Upload" apply={upload}>
        <p class="muted">This only stores the file. You can then compare or restore it.</p>
      </Confirmation>
    </Dialog>
  );
}
