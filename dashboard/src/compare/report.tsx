import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { useQuery } from '../api/use-query.ts';
import { graphql } from '../generated/gql.ts';
import type { CompareQuery, CompareQueryVariables, FileCoverage } from '../generated/graphql.ts';
import { hrefOfResource, nounOf } from '../resources/kinds.ts';
import { Badge, type Tone } from '../ui/badge.tsx';
import { plural, present, words } from '../ui/format.ts';
import { Prose } from '../ui/prose.tsx';
import { Loaded, Notice } from '../ui/states.tsx';
import { Time } from '../ui/time.tsx';

const Compare = graphql(`
  query Compare($broker: String!, $xml: String!, $includes: [IncludedFileInput!], $properties: [PropertiesFileInput!], $onlyNamed: Boolean) {
    compareBrokerXml(broker: $broker, xml: $xml, includes: $includes, properties: $properties, onlyNamed: $onlyNamed) {
      isFragment scope { kind coverage } comparedNodes unreadNodes { node reason }
      differences {
        kind name state message node fields { field file running recorded } ownership { kind name }
        onRestart { message } onReload { message } onFreshDeployment { message }
      }
      notes { kind name message }
    }
  }
`);

type Comparison = NonNullable<CompareQuery['compareBrokerXml']>;

const COVERED: Record<FileCoverage, string> = { COMPLETE: 'all', NAMED: 'only the named', NONE: 'no' };

/** Good only if nothing was left out. */
function verdictOn({ differences, unreadNodes, isFragment, scope }: Comparison): [Tone, string] {
  const open = differences.filter(({ state }) => state === 'UNVERIFIABLE').length;
  const different = differences.length - open;
  const doubts = present(
    open > 0 && `${plural(open, 'part')} could not be compared.`,
    ...unreadNodes.map(({ node }) => `Node ${node} could not be read.`),
  );
  if (different > 0) return ['bad', [`${plural(different, 'difference')} from the file.`, ...doubts].join(' ')];
  if (doubts.length > 0) return ['warn', ['Cannot tell.', ...doubts, 'The rest shows no difference.'].join(' ')];
  if (isFragment || scope.some(({ coverage }) => coverage !== 'COMPLETE'))
    return ['plain', 'No difference in what the text covers. The rest was not compared.'];
  return ['good', 'No difference in diverts, address settings or security settings.'];
}

export function Report({ onAgain, ...variables }: CompareQueryVariables & { onAgain(): void }): JSX.Element {
  const reading = useQuery(Compare, variables, { polls: false });
  const at = useMemo(() => new Date(), [reading.data]);
  return (
    <section class="card stack" aria-label="Comparison">
      <header class="row">
        <h2 class="grow">Comparison</h2>
        <button type="button" onClick={onAgain}>
          Compare again
        </button>
      </header>
      <Loaded what="Differences" reading={reading} pick={(data) => data.compareBrokerXml}>
        {(comparison) => {
          const { scope, comparedNodes, differences, notes } = comparison;
          const [tone, verdict] = verdictOn(comparison);
          return (
            <>
              <Notice tone={tone}>
                <strong>{verdict}</strong>
              </Notice>
              <p class="muted">
                Compared {scope.map(({ kind, coverage }) => `${COVERED[coverage]} ${nounOf(kind)}s`).join(', ')}, on{' '}
                {comparedNodes.join(', ')} at <Time at={at} />. Addresses, queues and bridges are never compared.
                Artemis lists no matches, so a setting that neither the file nor Tapline names may go unseen.
              </p>
              {differences.map((difference, index) => (
                <Difference key={index} broker={variables.broker} {...difference} />
              ))}
              {notes.map(({ kind, name, message }, index) => (
                <Notice key={index}>
                  {kind && name && <strong>{`${nounOf(kind)} ${name}: `}</strong>}
                  <Prose text={message} />
                </Notice>
              ))}
            </>
          );
        }}
      </Loaded>
    </section>
  );
}

function Difference(props: Comparison['differences'][number] & { broker: string }): JSX.Element {
  const { broker, kind, name, state, node, message, fields, ownership, onRestart, onReload, onFreshDeployment } = props;
  const effects =
    onRestart.message === onReload.message
      ? { 'Restart or reload': onRestart }
      : { Restart: onRestart, Reload: onReload };
  const columns = present<'file' | 'running' | 'recorded'>('file', 'running', ownership && 'recorded');
  return (
    <article class="stack difference" aria-label={`${nounOf(kind)} ${name}`}>
      <header class="row">
        <h3>
          <span class="muted">{nounOf(kind)}</span> {name}
        </h3>
        <Badge tone={state === 'UNVERIFIABLE' ? 'warn' : 'bad'}>{words(state)}</Badge>
        {node && <span class="muted">on {node}</span>}
        {ownership && <a href={hrefOfResource(broker, ownership)}>Tapline's record</a>}
      </header>
      <p>
        <Prose text={message} />
      </p>
      {fields.length > 0 && (
        <table class="table">
          <thead>
            <tr>
              <th>Field</th>
              {columns.map((column) => (
                <th key={column}>{{ file: 'In the file', running: 'Running', recorded: 'Recorded' }[column]}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {fields.map((row) => (
              <tr key={row.field}>
                <td>{row.field}</td>
                {columns.map((column) => (
                  <td key={column}>
                    {row[column] === null ? <span class="muted">not set</span> : <code>{row[column]}</code>}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      )}
      {state !== 'UNVERIFIABLE' && (
        <ul>
          {Object.entries({ ...effects, 'Fresh deployment': onFreshDeployment }).map(([when, effect]) => (
            <li key={when}>
              <span class="muted">{when}:</span> <Prose text={effect.message} />
            </li>
          ))}
        </ul>
      )}
    </article>
  );
}
