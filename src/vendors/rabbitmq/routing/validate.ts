import { type Hazard, invalidField } from '../../../model/hazard.ts';
import { whyNotAddressable } from '../management.ts';
import { isBinding, type RabbitRouting } from './model.ts';

function namesOf(resource: RabbitRouting): Record<string, string> {
  if (isBinding(resource)) return { source: resource.spec.source, destination: resource.spec.destination };
  return { name: resource.kind === 'POLICY' ? resource.spec.policy : resource.spec.name };
}

export function validateRouting(resource: RabbitRouting): Hazard[] {
  if (
    isBinding(resource) &&
    resource.spec.routingKey.includes('~') &&
    Object.keys(resource.spec.arguments).length > 0
  ) {
    const message =
      'With arguments, a key must not hold `~`: the management API could then no longer list or delete bindings there.';
    return [invalidField('UNSAFE_NAME', 'routingKey', message)];
  }
  return Object.entries({ vhost: resource.spec.vhost, ...namesOf(resource) }).flatMap(([field, name]) => {
    const isDefault = isBinding(resource) && field !== 'vhost' && name === 'amq.default';
    const why = isDefault ? 'The default exchange cannot be bound.' : whyNotAddressable(name);
    return why
      ? invalidField('UNSAFE_NAME', field, `${JSON.stringify(name)} cannot be used as \`${field}\`. ${why}`)
      : [];
  });
}
