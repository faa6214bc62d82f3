import type { JSX } from 'preact';
import { BrokerFrame } from '../brokers/frame.tsx';
import { hrefOf, type PageProps, setParams } from '../routes.ts';
import { ChangeButton, Changes } from './changes.tsx';
import { Details } from './details.tsx';
import { isDeclared, KINDS, kindsOf } from './kinds.ts';
import { List } from './list.tsx';

export function Page({ route }: PageProps<'resources'>): JSX.Element {
  const { name: broker, kind, resource } = route;
  const isAdoptable = route.list === 'adoptable';
  const listed = { ...route, kind: undefined, resource: undefined };
  const other = { ...listed, list: isAdoptable ? undefined : 'adoptable', after: undefined };
  return (
    <Changes broker={broker} onOwned={(owned) => setParams({ kind: owned.kind, resource: owned.name })}>
      <BrokerFrame name={broker} view="resources">
        {({ kind: vendor }) =>
          isDeclared(kind) && resource !== undefined ? (
            <>
              <a href={hrefOf(listed)}>Back to the list</a>
              <Details broker={broker} kind={kind} name={resource} />
            </>
          ) : (
            <>
              <div class="row">
                {kindsOf(vendor).map((each) => (
                  <ChangeButton key={each} change={{ verb: 'New', kind: each }}>
                    New {KINDS[each].noun}
                  </ChangeButton>
                ))}
                <a class="last" href={hrefOf(other)}>
                  {isAdoptable ? 'Show what Tapline owns' : 'Show what could be adopted'}
                </a>
              </div>
              <List key={isAdoptable} route={listed} vendor={vendor} />
            </>
          )
        }
      </BrokerFrame>
    </Changes>
  );
}
