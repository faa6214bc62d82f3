import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { useQuery } from '../api/use-query.ts';
import { graphql } from '../generated/gql.ts';
import type { InstallTapInput, PreviewedFragment, TapDetailsFragment, WithheldReason } from '../generated/graphql.ts';
import { setParams } from '../routes.ts';
import { dateTime, size } from '../ui/format.ts';
import { indentJson } from '../ui/json.ts';
import { SelectField } from '../ui/labelled.tsx';
import { Prose } from '../ui/prose.tsx';
import { FactList } from '../ui/records.tsx';
import { Snippet } from '../ui/snippet.tsx';
import { Empty, Loaded, Notice } from '../ui/states.tsx';

const PreviewChoices = graphql(`
  query PreviewChoices($name: String!) {
    tap(name: $name) { messages(last: 20) { nodes { cursor capturedAt body { sizeBytes } } } }
  }
`);

const PreviewMessage = graphql(`
  query PreviewMessage($tap: String!, $cursor: String!, $mask: MaskInput, $decode: DecodingInput, $ids: TapIdsInput) {
    previewMessage(tap: $tap, cursor: $cursor, mask: $mask, decode: $decode, ids: $ids) { ...Previewed }
  }
  fragment Previewed on MessagePreview {
    ids unmatched messageId correlationId replyTo subject groupId routingKey contentType contentEncoding
    headers { name value }
    brokerHeaders { name value }
    body { text withheld decodeError { message } }
  }
`);

const PAUSE_MS = 250;
const WITHHELD: Record<WithheldReason, string> = {
  DROPPED: 'the mask stores no bodies',
  UNPARSABLE: "it cannot be decoded, so the mask's paths cannot be looked for",
  CUT: "it is cut, so the mask's paths cannot be looked for",
  DAMAGED: 'the copy is damaged',
};

interface Props {
  tap: TapDetailsFragment;
  cursor: string | undefined;
  input: InstallTapInput;
}

/** A stored message under the form's settings, as the gateway itself masks and decodes it. */
export function Preview(props: Props): JSX.Element {
  return (
    <section class="card stack" aria-label="Preview">
      <h2>Preview</h2>
      {props.tap.storage?.messages === '0' ? (
        <Empty>The tap has no stored message to try these settings on.</Empty>
      ) : (
        <Choice {...props} />
      )}
    </section>
  );
}

function Choice({ tap, cursor, input }: Props): JSX.Element {
  const reading = useQuery(PreviewChoices, { name: tap.name }, { polls: false });
  return (
    <Loaded what="Recent messages" reading={reading} pick={(data) => data.tap?.messages?.nodes.toReversed()}>
      {(recent) => {
        const chosen = cursor ?? recent[0]?.cursor;
        if (!chosen) return <Empty>No recent message was found.</Empty>;
        const options = recent.map(
          (each) => [each.cursor, `${dateTime(each.capturedAt, true)} · ${size(each.body.sizeBytes)}`] as const,
        );
        const isListed = recent.some((each) => each.cursor === chosen);
        return (
          <>
            <SelectField
              label="Recent message"
              value={chosen}
              options={isListed ? options : [...options, [chosen, 'The one in this link']]}
              onInput={(picked) => setParams({ cursor: picked }, { replace: true })}
            />
            <Trial tap={tap.name} cursor={chosen} input={input} />
            {tap.spec.mask && <p class="muted">What the saved mask hides stays hidden here.</p>}
          </>
        );
      }}
    </Loaded>
  );
}

function Trial({ tap, cursor, input }: { tap: string; cursor: string; input: InstallTapInput }): JSX.Element {
  const typed = { mask: input.mask, decode: input.decode, ids: input.ids };
  const [settings, setSettings] = useState(typed);
  useEffect(() => {
    const timer = setTimeout(() => setSettings(typed), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [JSON.stringify(typed)]);
  const reading = useQuery(PreviewMessage, { tap, cursor, ...settings }, { polls: false, keep: true });
  if (reading.problem?.code === 'INVALID_INPUT') {
    return (
      <Notice tone="bad">
        <Prose text={reading.problem.message} />
      </Notice>
    );
  }
  return (
    <Loaded
      what="The preview"
      reading={reading}
      pick={(data) => data.previewMessage}
      ifAbsent="This message is no longer stored."
    >
      {(message) => <Previewed {...message} />}
    </Loaded>
  );
}

function Previewed({ ids, unmatched, body, headers, brokerHeaders, ...properties }: PreviewedFragment): JSX.Element {
  const named = [
    ...Object.entries(properties).filter(([, value]) => value !== null),
    ...[...headers, ...brokerHeaders].map(({ name, value }) => [name, value]),
  ];
  return (
    <>
      {unmatched.length > 0 && <Notice tone="warn">The mask finds nothing here for {unmatched.join(', ')}.</Notice>}
      {body.withheld ? (
        <Notice tone="warn">The body is withheld: {WITHHELD[body.withheld]}.</Notice>
      ) : (
        body.decodeError && (
          <Notice tone="warn">
            <Prose text={body.decodeError.message} />
          </Notice>
        )
      )}
      {body.text && <Snippet label="Body" text={indentJson(body.text) ?? body.text} />}
      {named.length > 0 && (
        <Snippet label="Headers and properties" text={named.map(([name, value]) => `${name}: ${value}`).join('\n')} />
      )}
      <FactList facts={[['Ids found', ids.join(', ') || 'none']]} />
    </>
  );
}
