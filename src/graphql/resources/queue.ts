import type { InputFieldMap, InputShapeFromFields } from '@pothos/core';
import { invalid } from '../../model/input.ts';
import type { Declared } from '../../model/resource.ts';
import { vendorOf } from '../../port/registry.ts';
import type { Guards, InstallRequest, RoutingInput } from '../../reconcile/changes/input.ts';
import type { RoutingName } from '../../reconcile/changes/routings.ts';
import type { InputFields } from '../builder.ts';
import type { Context } from '../context.ts';
import { guardFields } from '../guards.ts';
import { adoptField, installed, installMutation, removed, removeMutation, routingFields } from './changes.ts';
import { OwnedResource } from './owned.ts';

// Every broker has queues, so one pair of mutations serves them all. The broker's kind decides which fields apply.

interface QueueName {
  broker: string;
  name: string;
}

export interface QueueInput extends QueueName, RoutingInput {
  durable?: boolean | null | undefined;
  adopt?: boolean | null | undefined;
}

/** No two vendors may use one name for a field, and none may be required. */
interface VendorQueues<Place extends InputFieldMap, Spec extends InputFieldMap> {
  /** Those that tell which queue, beside its name. */
  placeFields(t: InputFields): Place;
  specFields(t: InputFields): Spec;
  /** Those of either whose values go on the audit trail. */
  recorded: readonly string[];
  request(input: QueueInput & InputShapeFromFields<Place & Spec>): InstallRequest<Declared>;
  named(input: QueueName & Guards & InputShapeFromFields<Place>): RoutingName;
}

type AnyQueues = VendorQueues<InputFieldMap, InputFieldMap>;

const byVendor = new Map<string, AnyQueues>();
const recorded = ['durable', 'adopt'];
/** Filled as the schema is built. */
const vendorOfField = new Map<string, string>();

/** Must be called before the schema is built. */
export function addQueues<Place extends InputFieldMap, Spec extends InputFieldMap>(
  kind: string,
  queues: VendorQueues<Place, Spec>,
): void {
  byVendor.set(kind, queues as never);
  recorded.push(...queues.recorded);
}

function vendorFields(t: InputFields, ...parts: ('placeFields' | 'specFields')[]): Record<never, never> {
  const fields = [...byVendor].flatMap(([kind, queues]) =>
    parts
      .flatMap((part) => Object.entries(queues[part](t)))
      .map(([name, field]) => {
        vendorOfField.set(name, kind);
        return [name, field];
      }),
  );
  return Object.fromEntries(fields);
}

function queuesFor(input: QueueName, { fleet }: Context): AnyQueues {
  const { kind, name } = vendorOf(fleet.require(input.broker).kind);
  const [foreign] =
    Object.entries(input).find(([key, value]) => value !== null && (vendorOfField.get(key) ?? kind) !== kind) ?? [];
  if (foreign) throw invalid(foreign, `does not apply to a queue on ${name}`);
  return byVendor.get(kind) as AnyQueues;
}

installMutation('installQueue', {
  description: 'Creates a queue, or changes one that Tapline owns. Running it again undoes any drift.',
  argument: 'The queue.',
  input: {
    description: "A queue's whole spec. What is left out goes back to its default. Some fields are for one vendor.",
    fields: (t) => ({
      name: t.string({ required: true, description: "The queue's name." }),
      durable: t.boolean({ description: 'Whether it outlasts a restart; true unless given.' }),
      ...vendorFields(t, 'placeFields', 'specFields'),
      ...routingFields(t),
      ...adoptField(t),
    }),
  },
  read: (input, context) => queuesFor(input, context).request(input as never),
  success: installed(OwnedResource as never, 'The queue is recorded. It takes messages once its state is `READY`.'),
  recorded,
});

removeMutation('removeQueue', {
  description: 'Deletes a queue that Tapline owns. Messages or consumers in it are a hazard.',
  argument: 'Which queue.',
  input: {
    description: 'Which queue to delete.',
    fields: (t) => ({
      broker: t.string({ required: true, description: "The broker's name." }),
      name: t.string({ required: true, description: "The queue's name." }),
      ...vendorFields(t, 'placeFields'),
      ...guardFields(t),
    }),
  },
  read: (input, context) => queuesFor(input, context).named(input as never),
  success: removed(),
  recorded,
});
