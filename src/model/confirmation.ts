import { Failure } from './failure.ts';
import { type Hazard, type HazardCode, unaccepted } from './hazard.ts';

/** Throws unless every hazard is a notice, or harmful and accepted. */
export function requireAccepted(hazards: readonly Hazard[], accepted: readonly HazardCode[]): void {
  const obstacles = unaccepted(hazards, accepted);
  if (obstacles.length === 0) return;
  const blocking = obstacles.filter(({ severity }) => severity === 'BLOCKING');
  const message = (blocking.length > 0 ? blocking : obstacles).map((each) => each.message).join(' ');
  if (blocking.length > 0) {
    const taken = blocking.find(({ code }) => code === 'NAME_TAKEN');
    if (taken) throw new Failure('CONFLICT', taken.message, { field: 'name', hazards });
    const field = blocking[0]?.field;
    throw new Failure(field ? 'INVALID_INPUT' : 'REFUSED', message, { field, hazards });
  }
  const codes = [...new Set(obstacles.map(({ code }) => code))].join(', ');
  throw new Failure('CONFIRMATION_REQUIRED', `${message} To go ahead anyway, pass acceptHazards: [${codes}].`, {
    field: 'acceptHazards',
    hazards,
  });
}
