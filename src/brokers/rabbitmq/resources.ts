import { isTap, type Tap } from '../../model/resource.ts';
import type { ResourceFacet } from '../port.ts';
import type { RabbitNode } from './node.ts';
import type { RabbitTaps } from './taps/facet.ts';

export function rabbitResources(_named: (node: string) => RabbitNode, taps: RabbitTaps): ResourceFacet {
  return {
    validate: (resource) => taps.validate(resource as Tap),
    rehearse: async (node, resource, previous) =>
      resource.intent === 'present' ? taps.rehearse(node, resource as Tap, previous as Tap | null) : [],
    survey: (node, resources) => taps.survey(node, resources.filter(isTap)),
    divert: async () => null,
    apply: (node, step) => taps.apply(node, step),
  };
}
