import type { IssuerSettings } from '../../model/settings.ts';

/** What the dashboard must know before anybody has a token. All of it is in the address that a browser is sent to. */
export function signInChoices(issuers: readonly IssuerSettings[]): object[] {
  return issuers.flatMap(({ issuer, dashboard }) => {
    if (!dashboard) return [];
    const { origins: _, ...client } = dashboard;
    return [{ issuer, ...client }];
  });
}

/** Where the dashboard exchanges a code for a token. */
export function signInOrigins(issuers: readonly IssuerSettings[]): string[] {
  return issuers.flatMap(({ issuer, dashboard }) => (dashboard ? [new URL(issuer).origin, ...dashboard.origins] : []));
}
