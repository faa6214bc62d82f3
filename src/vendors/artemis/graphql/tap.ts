import { builder } from '../../../graphql/builder.ts';
import { addTapSource } from '../../../graphql/taps/changes.ts';
import type { ArtemisSource } from '../taps/source.ts';

const ArtemisTapSource = builder.objectRef<ArtemisSource>('ArtemisTapSource').implement({
  description: 'An Artemis address that is tapped.',
  fields: (t) => ({
    address: t.exposeString('address', { description: 'The address.' }),
    filter: t.exposeString('filter', { nullable: true, description: 'Only messages that match are copied.' }),
  }),
});

const ArtemisTapSourceInput = builder.inputType('ArtemisTapSourceInput', {
  description: 'An Artemis address to tap.',
  fields: (t) => ({
    address: t.string({ required: true, description: 'One address, with no wildcard.' }),
    filter: t.string({
      description: "An Artemis filter such as `region = 'EU'`. The broker copies only what matches.",
    }),
  }),
});

addTapSource('artemis', 'On an Artemis broker.', { output: ArtemisTapSource, input: ArtemisTapSourceInput }, [
  'address',
]);
