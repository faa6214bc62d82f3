import { checkText, type Maybe } from '../../../model/input.ts';
import { type TapSpec, wrongSource } from '../../../model/tap.ts';
import type { TapSourceKind } from '../../../port/vendor.ts';
import { driftNotice } from '../drift-notice.ts';
import { onArtemis } from '../places.ts';

export interface ArtemisSource {
  address: string;
  filter: string | null;
}

export function artemisSource({ source }: TapSpec): ArtemisSource {
  if (source.artemis) return source.artemis;
  throw wrongSource('Artemis');
}

export const tapSource: TapSourceKind<ArtemisSource, { address: string; filter?: Maybe<string> }> = {
  parse({ address, filter }) {
    checkText('source.artemis.filter', filter);
    return { address, filter: filter?.trim() ? filter : null };
  },
  address: ({ address }) => address,
  describe: ({ address }) => JSON.stringify(address),
  place: (broker, { address }) => onArtemis(broker, address),
  driftNotice,
};
