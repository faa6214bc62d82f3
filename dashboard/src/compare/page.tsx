import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { refreshQueries } from '../api/use-query.ts';
import { BrokerFrame } from '../brokers/frame.tsx';
import { type PageProps, setParams } from '../routes.ts';
import { Prose } from '../ui/prose.tsx';
import { Empty, Notice } from '../ui/states.tsx';
import { droppedFiles } from './dropped.ts';
import { baseName, type Choice, type Files, type Gathered, gather } from './gather.ts';
import { joined } from './includes.ts';
import { Report } from './report.tsx';
import './compare.css';

/** What the user has said of the files. The rest follows from their names. */
type Given = Pick<Choice, 'files' | 'absent'> & Partial<Choice>;

const NOTHING: Given = { files: new Map(), absent: [] };

const isProperties = (path: string): boolean => /\.properties$/i.test(path);

/** The likeliest first. A file that was chosen by itself may have any name. */
function candidatesIn(files: Files): string[] {
  const rank = (path: string): number =>
    /^broker\b/i.test(baseName(path)) ? (baseName(path) === 'broker.xml' ? 0 : 1) : 2;
  return [...files.keys()]
    .filter((path) => /\.xml$/i.test(path) || !(path.includes('/') || isProperties(path)))
    .sort((a, b) => rank(a) - rank(b) || a.length - b.length);
}

function choiceOf(given: Given): Choice | undefined {
  const main = given.main ?? candidatesIn(given.files)[0];
  if (main === undefined) return;
  // Other properties, such as the broker's users, are sent only if they are ticked.
  const beside = [joined(main, '../broker.properties'), 'broker.properties'].filter((path) => given.files.has(path));
  return { ...given, main, properties: given.properties ?? beside.slice(0, 1) };
}

export function Page({ route }: PageProps<'compare'>): JSX.Element {
  const [given, setGiven] = useState(NOTHING);
  const [read, setRead] = useState<{ from: Given; gathered?: Gathered; problem?: string }>();
  const [refused, setRefused] = useState<string>();
  const [round, setRound] = useState(0);
  const choice = choiceOf(given);
  // Each comparison reads the files anew, since its verdict is about them as they are then.
  useEffect(() => {
    let isCurrent = true;
    function show(result: object): void {
      if (!isCurrent) return;
      setRead({ from: given, ...result });
      if (read?.from === given) refreshQueries();
    }
    if (choice)
      gather(choice).then(
        (gathered) => show({ gathered }),
        (error: Error) => show({ problem: error.message }),
      );
    return () => {
      isCurrent = false;
    };
  }, [given, round, route.only]);
  const { gathered, problem } = read?.from === given ? read : { gathered: undefined, problem: undefined };

  function add(added: [string, File][]): void {
    setRefused(undefined);
    setGiven((was) => ({ ...was, absent: [], files: new Map([...was.files, ...added]) }));
  }
  function pick({ currentTarget }: Event): void {
    const input = currentTarget as HTMLInputElement;
    add([...(input.files ?? [])].map((file) => [file.webkitRelativePath || file.name, file]));
    // So that a file which has been edited can be chosen again.
    input.value = '';
  }
  // Anywhere on the page, since a browser would leave the page for a file that is dropped beside the box.
  useEffect(() => {
    const take = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      if (event.type === 'drop')
        droppedFiles(event.dataTransfer).then(add, (error: Error) => setRefused(error.message));
    };
    for (const type of ['dragover', 'drop'] as const) addEventListener(type, take);
    return () => {
      for (const type of ['dragover', 'drop'] as const) removeEventListener(type, take);
    };
  }, []);

  return (
    <BrokerFrame name={route.name} view="compare">
      {({ kind }) =>
        kind !== 'ARTEMIS' ? (
          <Empty>Only Artemis has a broker.xml.</Empty>
        ) : (
          <>
            <section class="card stack" aria-label="Files">
              <div class="stack drop">
                <p>
                  Drop a broker.xml here, with the files that it includes and any broker.properties, or their folder.
                </p>
                <div class="row">
                  <label class="pick">
                    Choose files
                    <input class="unseen" type="file" multiple onChange={pick} />
                  </label>
                  <label class="pick">
                    Choose a folder
                    <input class="unseen" type="file" {...{ webkitdirectory: true }} onChange={pick} />
                  </label>
                  {given.files.size > 0 && (
                    <button type="button" onClick={() => setGiven(NOTHING)}>
                      Clear
                    </button>
                  )}
                </div>
                <p class="muted">The gateway gets only the files that are compared, and stores none.</p>
              </div>
              {choice && (
                <Chosen choice={choice} gathered={gathered} onChange={(patch) => setGiven({ ...given, ...patch })} />
              )}
              {!choice && given.files.size > 0 && (
                <Notice tone="warn">None of these is XML. Add the broker.xml.</Notice>
              )}
              {refused && <Notice tone="bad">{refused}</Notice>}
              {problem && <Notice tone="bad">{problem} Nothing was compared.</Notice>}
              <label class="check">
                <input
                  type="checkbox"
                  checked={route.only === 'named'}
                  onChange={(event) =>
                    setParams({ only: event.currentTarget.checked ? 'named' : '' }, { replace: true })
                  }
                />{' '}
                Compare only what the file names
              </label>
            </section>
            {gathered && (
              <Report
                broker={route.name}
                onlyNamed={route.only === 'named'}
                {...gathered.sent}
                onAgain={() => setRound(round + 1)}
              />
            )}
          </>
        )
      }
    </BrokerFrame>
  );
}

interface ChosenProps {
  choice: Choice;
  gathered: Gathered | undefined;
  onChange(patch: Partial<Choice>): void;
}

function Chosen({ choice: { files, main, properties, absent }, gathered, onChange }: ChosenProps): JSX.Element {
  const toggle = (path: string): void =>
    onChange({
      properties: properties.includes(path) ? properties.filter((each) => each !== path) : [...properties, path],
    });
  const isUsed = (path: string): boolean => path === main || Boolean(gathered?.rows.some((row) => row.path === path));
  const unused = gathered ? candidatesIn(files).filter((path) => !path.includes('/') && !isUsed(path)) : [];
  return (
    <>
      <label>
        File to compare
        <select value={main} onInput={(event) => onChange({ main: event.currentTarget.value, absent: [] })}>
          {candidatesIn(files).map((path) => (
            <option key={path} value={path}>
              {path}
            </option>
          ))}
        </select>
      </label>
      {gathered?.rows.map(({ id, place, path, note, hasFallback }, index) =>
        note ? (
          <Notice key={index} tone="warn">
            {place}: not read. <Prose text={note} />{' '}
            {hasFallback && (
              <button type="button" onClick={() => onChange({ absent: [...absent, id] })}>
                The broker lacks it too
              </button>
            )}
          </Notice>
        ) : (
          <p key={index}>
            <span class="muted">{place}:</span> {path}
          </p>
        ),
      )}
      {unused.length > 0 && <p class="muted">Not read, since no compared part includes them: {unused.join(', ')}.</p>}
      {[...files.keys()].filter(isProperties).map((path) => (
        <label key={path} class="check">
          <input type="checkbox" checked={properties.includes(path)} onChange={() => toggle(path)} />
          <span class="grow">Lay {path} over it</span>
        </label>
      ))}
      <p class="muted">
        {properties.length > 0
          ? `Properties apply in this order: ${properties.join(', ')}.`
          : 'No properties are laid over it. If the broker has a broker.properties, add that too.'}
      </p>
    </>
  );
}
