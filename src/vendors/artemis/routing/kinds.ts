import { whole } from '../../../model/place.ts';
import type { ResourceKind } from '../../../port/vendor.ts';
import { whyNotInFile } from '../comparison/findings.ts';
import { driftNotice } from '../drift-notice.ts';
import { endsOf, onArtemis } from '../places.ts';
import {
  type OwnedAddressSetting,
  type OwnedDivert,
  type OwnedSecuritySetting,
  ROUTES,
  type Routing,
} from './model.ts';

const divert: ResourceKind<OwnedDivert> = {
  description: 'An Artemis divert.',
  typeName: 'OwnedDivert',
  role: 'operator',
  nameField: 'name',
  adoptedWith: 'adoptDivert or `adopt: true`',
  removalOrder: -2,
  inFile: {
    list: 'diverts',
    mutation: 'installDivert',
    input: ({
      name,
      spec: { address, forwardingAddress, filter, exclusive, routingType, routingName, transformer },
    }) => ({
      ...{ name, address, forwardingAddress, filter, routingName },
      ...(exclusive && { exclusive }),
      ...(routingType !== 'STRIP' && { routingType }),
      transformer: transformer && {
        className: transformer.className,
        properties: Object.entries(transformer.properties).map(([name, value]) => ({ name, value })),
      },
    }),
  },
  hasSecrets: true,
  place: ({ broker, spec }) => onArtemis(broker, ...endsOf(spec)),
  placeOfName: (broker) => onArtemis(broker),
  reaches: ({ broker, spec }) =>
    spec.transformer ? [[whole(broker), 'every address, and a transformer can send a message to any']] : [],
  driftNotice,
  file: { whyNotIn: whyNotInFile, isHidden: false },
};

const setting: Omit<ResourceKind<Routing>, 'description' | 'typeName' | 'role' | 'removalOrder' | 'inFile'> = {
  nameField: 'match',
  adoptedWith: '`adopt: true`',
  place: ({ broker, name }) => onArtemis(broker, name),
  placeOfName: onArtemis,
  driftNotice,
  file: { whyNotIn: whyNotInFile, isHidden: true },
};

const addressSetting: ResourceKind<OwnedAddressSetting> = {
  ...setting,
  description: 'An Artemis address setting, named by its match.',
  typeName: 'OwnedAddressSetting',
  role: 'operator',
  removalOrder: 20,
  inFile: {
    list: 'addressSettings',
    mutation: 'installAddressSetting',
    input: ({ name, spec }) => ({ match: name, values: spec.values }),
  },
  reaches: ({ broker, spec: { values } }) =>
    ROUTES.filter((key) => values[key]).map((key) => [
      onArtemis(broker, String(values[key])),
      `the \`${key}\` ${JSON.stringify(values[key])}`,
    ]),
};

const securitySetting: ResourceKind<OwnedSecuritySetting> = {
  ...setting,
  description: 'An Artemis security setting, named by its match.',
  typeName: 'OwnedSecuritySetting',
  role: 'admin',
  removalOrder: 30,
  inFile: {
    list: 'securitySettings',
    mutation: 'installSecuritySetting',
    input: ({ name, spec }) => ({ match: name, grants: spec.grants }),
  },
};

export const resourceKinds: Record<Routing['kind'], ResourceKind> = {
  DIVERT: divert,
  ADDRESS_SETTING: addressSetting,
  SECURITY_SETTING: securitySetting,
};
