import type { JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { mutate, type Refusal } from '../api/mutate.ts';
import { type Reading, useQuery } from '../api/use-query.ts';
import { graphql } from '../generated/gql.ts';
import type { BackupRowFragment, HazardCode, RestoreAction, RestorePlanInput } from '../generated/graphql.ts';
import { navigate } from '../routes.ts';
import { BrokerKinds } from '../taps/broker-kinds.ts';
import { WayOut } from '../taps/record.tsx';
import { Badge, type Tone } from '../ui/badge.tsx';
import { CloseButton, Dialog } from '../ui/dialog.tsx';
import { count, dateTime, words } from '../ui/format.ts';
import { Confirmation, RefusalNotice } from '../ui/hazards.tsx';
import { CheckField, SelectField, TextField } from '../ui/labelled.tsx';
import { Prose } from '../ui/prose.tsx';
import { Loaded, Loading, Notice } from '../ui/states.tsx';
import { BROKER_READ_MS, placeOf } from './parts.tsx';

// What stays only on the broker, or as it is, is just counted.
const PlanRestore = graphql(`
  query PlanRestore($input: RestorePlanInput!, $first: Int!) {
    restorePlan(input: $input) {
      digest hazards { ...HazardFacts } counts { action count }
      removals: objects(actions: [DELETE], first: $first) { totalCount nodes { ...PlannedRow } }
      others: objects(actions: [CONFLICT, OVERWRITE, CREATE, SKIP], first: $first) { totalCount nodes { ...PlannedRow } }
    }
  }
  fragment PlannedRow on PlannedObject { action section name detail }
`);

const RestoreBackup = graphql(`
  mutation RestoreBackup($input: RestoreBackupInput!) {
    restoreBackup(input: $input) { __typename ... on RestoreBackupSuccess { restore { id } } ...Refusal }
  }
`);

const ACTIONS: Record<RestoreAction, [tone: Tone, counted: string]> = {
  DELETE: ['bad', 'to delete'],
  CONFLICT: ['bad', 'in conflict'],
  OVERWRITE: ['warn', 'to overwrite'],
  CREATE: ['good', 'to create'],
  SKIP: ['plain', 'skipped'],
  EXTRA: ['plain', 'only on the broker, and kept'],
  UNCHANGED: ['plain', 'unchanged'],
};
const OUTDATED = 'The broker has changed since that plan, so nothing was done.';
const [FEW, MOST] = [200, 10_000];

export function RestoreDialog({ backup, onClose }: { backup: BackupRowFragment; onClose(): void }): JSX.Element {
  const reading = useQuery(BrokerKinds, {}, { polls: false });
  return (
    <Dialog title={`Restore the backup of ${placeOf(backup)} from ${dateTime(backup.createdAt)}`} onClose={onClose}>
      <Loaded what="Brokers" reading={reading} pick={(data) => data.brokers.filter(({ kind }) => kind === backup.kind)}>
        {(brokers) => <Target backup={backup} brokers={brokers.map(({ name }) => name)} />}
      </Loaded>
      {!reading.data && <WayOut reading={reading} />}
    </Dialog>
  );
}

function Target({ backup, brokers }: { backup: BackupRowFragment; brokers: string[] }): JSX.Element {
  const own = brokers.find((name) => name === backup.broker) ?? (brokers.length === 1 ? brokers[0] : undefined);
  const [choice, setChoice] = useState({ broker: own ?? '', vhost: backup.vhost ?? '', prune: false, force: false });
  const [isChecked, setChecked] = useState(false);
  const { broker, vhost, prune, force } = choice;
  const input = {
    backup: backup.id,
    broker,
    vhost: backup.isVhost ? vhost.trim() : undefined,
    prune,
    force: prune && force,
  };

  /** Only what was planned can be restored. */
  function edit(patch: Partial<typeof choice>): void {
    setChoice({ ...choice, ...patch });
    setChecked(false);
  }

  function submit(event: Event): void {
    event.preventDefault();
    setChecked(true);
  }

  return (
    <>
      <form class="stack" onSubmit={submit}>
        <div class="fields">
          <SelectField
            label="Onto the broker"
            value={broker}
            options={brokers.map((name) => [name, name])}
            onInput={(name) => edit({ broker: name })}
          />
          {backup.isVhost && (
            <TextField label="Into the vhost" required value={vhost} onInput={(text) => edit({ vhost: text })} />
          )}
        </div>
        {brokers.length === 0 && <Notice tone="bad">You have no broker of this backup's kind.</Notice>}
        <div>
          <CheckField
            label="Also delete what the backup lacks"
            value={prune}
            onInput={(isOn) => edit({ prune: isOn })}
          />
          {prune && (
            <CheckField
              label="Even queues that have messages or consumers"
              value={force}
              onInput={(isOn) => edit({ force: isOn })}
            />
          )}
        </div>
        <footer class="actions" hidden={isChecked}>
          <CloseButton>Cancel</CloseButton>
          <button type="submit" class="primary" disabled={!broker}>
            Run preflight
          </button>
        </footer>
      </form>
      {isChecked && <Plan input={input} />}
    </>
  );
}

function Plan({ input }: { input: RestorePlanInput }): JSX.Element {
  const [first, setFirst] = useState(FEW);
  const reading = useQuery(PlanRestore, { input, first }, { polls: false, timeoutMs: BROKER_READ_MS });
  const latest = useRef(reading);
  latest.current = reading;
  // Kept here, so that it outlasts its plan. That is read again, and counts for nothing until the answer has come.
  const [refused, setRefused] = useState<{ refusal: Refusal; reading: Reading<unknown> }>();
  const { data, problem }: typeof reading = reading === refused?.reading ? {} : reading;
  const found = problem ? undefined : data?.restorePlan;
  // Another plan never takes the place of the one that the user has read, unless they ask for it.
  const [opened, setOpened] = useState<string>();
  const firstDigest = useRef<string | undefined>(undefined);
  firstDigest.current ??= found?.digest;
  const plan = found?.digest === (opened ?? firstDigest.current) ? found : undefined;
  const objects = plan ? [...plan.removals.nodes, ...plan.others.nodes] : [];
  const unlisted = plan ? plan.removals.totalCount + plan.others.totalCount - objects.length : 0;

  async function restore(acceptHazards: HazardCode[]): Promise<undefined> {
    const variables = { input: { ...input, digest: plan?.digest ?? '', acceptHazards } };
    const { success, failure } = await mutate(RestoreBackup, variables, { timeoutMs: BROKER_READ_MS });
    if (success) navigate({ view: 'backups', restore: success.restore.id });
    else {
      const refusal = failure.field === 'digest' ? { ...failure, message: OUTDATED } : failure;
      setRefused({ refusal, reading: latest.current });
    }
  }

  return (
    <section class="stack" aria-label="Preflight">
      {refused && refused.refusal.message !== problem?.message && <RefusalNotice refusal={refused.refusal} />}
      {!found && !problem && <Loading />}
      {problem && <RefusalNotice refusal={problem} />}
      {found && !plan && (
        <Notice tone="warn">
          The plan has changed since you read it.{' '}
          <button type="button" onClick={() => setOpened(found.digest)}>
            Show the new plan
          </button>
        </Notice>
      )}
      {plan?.hazards.length === 0 && <Notice tone="good">The preflight found no hazard.</Notice>}
      <Confirmation key={plan?.digest} hazards={plan?.hazards} verb="Restore" isDanger apply={restore}>
        <h3 hidden={!plan}>
          {plan?.counts
            .filter((each) => each.count > 0)
            .map((each) => `${count(each.count)} ${ACTIONS[each.action][1]}`)
            .join(' · ')}
        </h3>
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
        <ul class="planned-objects" aria-label="Objects" tabIndex={0}>
          {objects.map(({ action, section, name, detail }, index) => (
            <li key={index}>
              <Badge tone={ACTIONS[action][0]}>{words(action)}</Badge> <span class="muted">{section}</span> {name}{' '}
              {detail && (
                <span class="muted">
                  <Prose text={detail} />
                </span>
              )}
            </li>
          ))}
        </ul>
        {unlisted > 0 && (
          <p class="row">
            {count(unlisted)} more are not listed.
            {first < MOST && (
              <button type="button" onClick={() => setFirst(MOST)}>
                List more
              </button>
            )}
          </p>
        )}
        <p class="muted">
          A restore is not atomic, so it starts with a safety backup of what is there. Deleted messages do not come
          back.
        </p>
      </Confirmation>
    </section>
  );
}
