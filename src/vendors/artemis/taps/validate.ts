import type { Hazard } from '../../../model/hazard.ts';
import type { TapSpec } from '../../../model/tap.ts';
import { addressProblem } from '../address-names.ts';
import { checkFilter } from '../filter/filter.ts';
import { slipIn } from '../filter/slips.ts';

export function validateTap(spec: TapSpec): Hazard[] {
  if (!spec.source.artemis) {
    const message = 'This broker is Artemis, so the source must be `artemis`, with an address.';
    return [{ code: 'WRONG_SOURCE_KIND', severity: 'BLOCKING', message, field: 'source' }];
  }
  const { address, filter } = spec.source.artemis;
  const hazards: Hazard[] = [];
  const [code, why] = addressProblem(address) ?? [];
  if (code) {
    const message = `The address ${JSON.stringify(address.slice(0, 200))} cannot be tapped. ${why}`;
    hazards.push({ code, severity: 'BLOCKING', message, field: 'source.artemis.address' });
  }
  const checked = filter === null ? null : checkFilter(filter);
  const problem = checked && ('problem' in checked ? checked.problem : slipIn(checked.filter, false));
  if (problem) {
    const message = `The filter is not valid. ${problem}`;
    hazards.push({ code: 'INVALID_FILTER', severity: 'BLOCKING', message, field: 'source.artemis.filter' });
  }
  return hazards;
}
