import type { Vendor } from '../../port/vendor.ts';
import { artemisBroker } from './broker.ts';
import { type ArtemisSettings, config } from './config.ts';
import { artemisFormat } from './definitions/facet.ts';
import { diagnoseArtemis } from './doctor/checks.ts';
import { HAZARDS } from './hazard-codes.ts';
import { resourceKinds } from './routing/kinds.ts';
import type { Routing } from './routing/model.ts';
import { type ArtemisDestination, destination } from './sending/destination.ts';
import { type ArtemisSource, tapSource } from './taps/source.ts';
import { topologyKinds } from './topology/kinds.ts';
import type { Topology } from './topology/model.ts';

declare module '../../model/vendor-types.ts' {
  interface VendorTypes {
    artemis: {
      hazard: keyof typeof HAZARDS;
      objectKind: never;
      resource: Routing | Topology;
      tapSource: ArtemisSource;
      destination: ArtemisDestination;
    };
  }
}

export const artemis: Vendor<ArtemisSettings> = {
  kind: 'artemis',
  name: 'Artemis',
  product: 'Apache Artemis',
  typeName: 'ArtemisBroker',
  config,
  connect: artemisBroker,
  diagnose: diagnoseArtemis,
  hazards: HAZARDS,
  oneOffHazards: ['DIVERT_RECREATED', 'ADDRESS_IN_USE', 'LOGIN_LOST'],
  objectKinds: {},
  resourceKinds: { ...resourceKinds, ...topologyKinds },
  tapSource,
  destination,
  grants: {
    hasVhosts: false,
    ownHazards: ['LOCKS_OUT_ROLES', 'GRANT_WIDENED'],
    addressFields: ['address', 'forwardingAddress'],
  },
  backupFormat: artemisFormat,
  instanceVariable: /^\$\{\s*artemis\.instance(\.etc)?(?:\.uri)?\s*(?::[^}]*)?\}[/\\]*/,
  loadApi: () => import('./graphql/index.ts'),
};
