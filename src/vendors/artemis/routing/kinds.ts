import { whole } from '../../../model/place.ts';
import type { ResourceKind } from '../../../port/vendor.ts';
import { whyNotInFile } from '../comparison/findings.ts';
import { driftNotice } from '../drift-notice.ts';
import { endsOf, onArtemis } from '../places.ts';
import { type OwnedAddressSetting, type OwnedDivert, ROUTES, type Routing } from './model.ts';

const divert: ResourceKind<OwnedDivert> = {
  description: 'An Artemis divert.',
  typeName: 'OwnedDivert',
  role: 'operator',
  nameField: 'name',
  adoptedWith: 'adoptDivert',
  removalOrder: -2,
  hasSecrets: true,
  place: ({ broker, spec }) => onArtemis(broker, ...endsOf(spec)),
  placeOfName: (broker) => onArtemis(broker),
  reaches: ({ broker, spec }) =>
    spec.transformer ? [[whole(broker), 'every address, and a transformer can send a message to any']] : [],
  driftNotice,
  file: { whyNotIn: whyNotInFile, isHidden: false },
};

const setting: Omit<ResourceKind<Routing>, 'description' | 'typeName' | 'role' | 'removalOrder'> = {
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
  removalOrder: 2,
  reaches: ({ broker, spec: { values } }) =>
    ROUTES.filter((key) => values[key]).map((key) => [
      onArtemis(broker, String(values[key])),
      `the \`${key}\` ${JSON.stringify(values[key])}`,
    ]),
};

export const resourceKinds: Record<Routing['kind'], ResourceKind> = {
  DIVERT: divert,
  ADDRESS_SETTING: addressSetting,
  SECURITY_SETTING: {
    ...setting,
    description: 'An Artemis security setting, named by its match.',
    typeName: 'OwnedSecuritySetting',
    role: 'admin',
    removalOrder: 3,
  },
};
