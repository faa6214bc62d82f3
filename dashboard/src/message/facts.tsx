import type { ComponentChildren, JSX } from 'preact';
import { missedIn } from '../tail/missed.ts';
import type { Gap } from '../tail/rows.ts';
import { words } from '../ui/format.ts';
import { Prose } from '../ui/prose.tsx';
import { Notice } from '../ui/states.tsx';
import { Time } from '../ui/time.tsx';

type Fact = [name: string, value: ComponentChildren, note?: string];

/** A fact without a value is left out. */
export function Facts({ title, facts }: { title?: string; facts: Fact[] }): JSX.Element | null {
  const known = facts.filter(([, value]) => value != null);
  if (known.length === 0) return null;
  return (
    <>
      {title && <h3>{title}</h3>}
      <dl class="message-facts">
        {known.map(([name, value, note]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>
              {typeof value === 'boolean' ? String(value) : value} {note && <span class="muted">{note}</span>}
            </dd>
          </div>
        ))}
      </dl>
    </>
  );
}

export function GapFacts({ gap }: { gap: Gap }): JSX.Element {
  const facts = {
    Reason: words(gap.reason),
    Count: missedIn([gap]),
    Accuracy: words(gap.accuracy),
    From: <Time at={gap.from} isPrecise />,
    To: <Time at={gap.to} isPrecise />,
  };
  return (
    <>
      <Notice tone="warn">
        <Prose text={gap.detail} />
      </Notice>
      <Facts facts={Object.entries(facts)} />
    </>
  );
}
