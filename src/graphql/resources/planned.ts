import { requireRole } from '../../access/roles.ts';
import type { Role } from '../../model/principal.ts';
import type { Plan } from '../../port/steps.ts';
import {
  AdoptDivertInput,
  InstallDivertInput,
  RemoveDivertInput,
} from '../../vendors/artemis/graphql/divert-changes.ts';
import {
  InstallAddressSettingInput,
  InstallSecuritySettingInput,
  RemoveAddressSettingInput,
  RemoveSecuritySettingInput,
} from '../../vendors/artemis/graphql/setting-changes.ts';
import { addressSettingWish, divertWish, securitySettingWish } from '../../vendors/artemis/routing/input.ts';
import {
  InstallExchangeBindingInput,
  InstallPolicyInput,
  RemoveExchangeBindingInput,
  RemovePolicyInput,
} from '../../vendors/rabbitmq/graphql/routing-changes.ts';
import { bindingNamed, bindingWish, policyNamed, policyWish } from '../../vendors/rabbitmq/routing/input.ts';
import type { Context } from '../context.ts';
import { plannable } from '../mutation.ts';
import { InstallTapInput, RemoveTapInput } from '../taps/changes.ts';
import { ReleaseInput } from './release.ts';
import { RemoveResourceInput, removalOf } from './remove-resource.ts';
import { settingNamed } from './results.ts';

// The plans of the mutations that are declared without `mutation`.

function planned<Input>(
  name: string,
  type: { $inferInput: Input },
  plan: (input: Input, context: Context) => Promise<Plan>,
  role: Role = 'operator',
): void {
  plannable.set(name, { type: type as never, role, plan });
}

planned('installTap', InstallTapInput, (input, { taps, principal }) => taps.planInstall(input, principal));
planned('removeTap', RemoveTapInput, (input, { taps }) => taps.planRemoval(input));
planned('installDivert', InstallDivertInput, (input, { routings, principal }) =>
  routings.planInstall(divertWish(input), principal),
);
planned('removeDivert', RemoveDivertInput, (input, { routings }) => routings.planRemoval({ ...input, kind: 'DIVERT' }));
planned('adoptDivert', AdoptDivertInput, (input, { handover, principal }) =>
  handover.planAdoption({ ...input, kind: 'DIVERT' }, principal),
);
planned('installAddressSetting', InstallAddressSettingInput, (input, { routings, principal }) =>
  routings.planInstall(addressSettingWish(input), principal),
);
planned('removeAddressSetting', RemoveAddressSettingInput, (input, { routings }) =>
  routings.planRemoval(settingNamed('ADDRESS_SETTING', input)),
);
planned(
  'installSecuritySetting',
  InstallSecuritySettingInput,
  (input, { routings, principal }) => routings.planInstall(securitySettingWish(input), principal),
  'admin',
);
planned(
  'removeSecuritySetting',
  RemoveSecuritySettingInput,
  (input, { routings }) => routings.planRemoval(settingNamed('SECURITY_SETTING', input)),
  'admin',
);
planned('installExchangeBinding', InstallExchangeBindingInput, (input, { routings, principal }) =>
  routings.planInstall(bindingWish(input), principal),
);
planned('removeExchangeBinding', RemoveExchangeBindingInput, (input, { routings }) =>
  routings.planRemoval(bindingNamed(input)),
);
planned('installPolicy', InstallPolicyInput, (input, { routings, principal }) =>
  routings.planInstall(policyWish(input), principal),
);
planned('removePolicy', RemovePolicyInput, (input, { routings }) => routings.planRemoval(policyNamed(input)));
planned('removeResource', RemoveResourceInput, async (input, context) => {
  const which = await removalOf(input, context);
  return which.kind === 'TAP' ? context.taps.planRemoval(which) : context.routings.planRemoval(which);
});
planned('release', ReleaseInput, (input, { handover, principal }) => {
  if (input.kind === 'SECURITY_SETTING') requireRole(principal, 'admin');
  return handover.planRelease(input);
});
