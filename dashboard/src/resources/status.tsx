import type { ComponentChildren, JSX } from 'preact';
import type { ChangedValueFragment, DriftFactsFragment, OwnedFragment } from '../generated/graphql.ts';
import { Badge, StateBadge } from '../ui/badge.tsx';
import { words } from '../ui/format.ts';
import { Prose } from '../ui/prose.tsx';
import { Snippet } from '../ui/snippet.tsx';
import { Notice } from '../ui/states.tsx';
import { Time } from '../ui/time.tsx';
import { type Input, isInput, labelOf } from './draft.ts';
import { titleOf } from './kinds.ts';

export function isMissing({ status }: OwnedFragment): boolean {
  return status.drift.some(({ field, actual }) => field === 'exists' && actual === 'false');
}

export function StatusBadges({ owned }: { owned: OwnedFragment }): JSX.Element {
  return (
    <>
      <StateBadge state={owned.status.state} />
      {isMissing(owned) && <Badge tone="bad">missing</Badge>}
      {owned.status.lastRepair && <Badge>repaired</Badge>}
    </>
  );
}

interface DriftProps {
  owned: OwnedFragment;
  drift: DriftFactsFragment;
  isPast?: boolean;
}

function Drift({ owned, drift: { node, kind, name, field, expected, actual }, isPast }: DriftProps): JSX.Element {
  // A tap has many objects, each with a name of its own.
  const what = name === owned.name ? titleOf(owned) : `${words(kind)} ${name}`;
  const is = isPast ? 'was' : 'is';
  if (field === 'exists')
    return <>{`${what} ${is} ${actual === 'false' ? 'missing' : 'left over'} on node ${node}.`}</>;
  return (
    <>
      <code>{field}</code> of {what} {is} <code>{actual ?? 'not set'}</code>, and{' '}
      {isPast ? 'was put back to' : 'should be'} <code>{expected ?? 'not set'}</code>, on node {node}.
    </>
  );
}

/** What is wrong with it, and what Tapline last put right. */
export function StatusNotices({ owned }: { owned: OwnedFragment }): JSX.Element {
  const { detail, drift, lastRepair } = owned.status;
  return (
    <>
      {(detail || drift.length > 0) && (
        <div class="notice warn">
          {detail && <Prose text={detail} />}
          <ul>
            {drift.map((each, index) => (
              <li key={index}>
                <Drift owned={owned} drift={each} />
              </li>
            ))}
          </ul>
        </div>
      )}
      {lastRepair && (
        <Notice>
          Repaired at <Time at={lastRepair.at} />:
          {lastRepair.drift.map((each, index) => (
            <span key={index}>
              {' '}
              <Drift owned={owned} drift={each} isPast />
            </span>
          ))}
        </Notice>
      )}
    </>
  );
}

export function SetNotice({ set }: { set: string | null | undefined }): JSX.Element | null {
  if (!set) return null;
  return (
    <Notice tone="warn">
      It belongs to the set <code>{set}</code>. Change that file too, or its next apply undoes what you do here.
    </Notice>
  );
}

interface EntryProps {
  label: string;
  /** Null if the file cannot hold it; the notes then say why. */
  text?: string | null;
  notes?: string[];
}

/** What a file of the broker's needs to keep it without Tapline. */
export function FileEntry({ label, text, notes = [] }: EntryProps): JSX.Element {
  return (
    <>
      {text && <Snippet label={label} text={text} />}
      {notes.map((note) => (
        <Notice key={note}>
          <Prose text={note} />
        </Notice>
      ))}
    </>
  );
}

/** These have keys of the broker's or the user's, which are shown as they are. */
const TABLES = ['values', 'arguments', 'definition'];

export function Spec({ input, table }: { input: Input; table?: string }): JSX.Element {
  function shown(key: string, value: unknown): ComponentChildren {
    if (table === 'arguments' || table === 'definition') return JSON.stringify(value);
    if (isInput(value)) return <Spec input={value} table={TABLES.find((each) => each === key)} />;
    if (!Array.isArray(value)) return String(value) || '(empty)';
    return value.some(isInput) ? value.map((item) => shown(key, item)) : value.join(', ');
  }
  const entries = Object.entries(input).filter(([, value]) => value !== null && value !== undefined);
  return (
    <dl class="spec">
      {entries.map(([key, value]) => (
        <div key={key}>
          <dt>{table ? key : labelOf(key)}</dt>
          <dd>{shown(key, value)}</dd>
        </div>
      ))}
    </dl>
  );
}

export function ChangedValues({ changes }: { changes: ChangedValueFragment[] }): JSX.Element {
  return (
    <>
      <Notice tone="good">Installed. These values changed for the addresses that it matches.</Notice>
      <ul class="objects">
        {changes.map(({ node, field, before, after }) => (
          <li key={`${node} ${field}`}>
            <code>{field}</code> from <code>{before ?? 'not set'}</code> to <code>{after ?? 'not set'}</code>, on node{' '}
            {node}
          </li>
        ))}
      </ul>
    </>
  );
}
