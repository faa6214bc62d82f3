export * from './tables/audit.ts';
export * from './tables/backups.ts';
export { tapline } from './tables/columns.ts';
export * from './tables/gateways.ts';
export * from './tables/log.ts';
export * from './tables/queue-jobs.ts';
export * from './tables/replays.ts';
export * from './tables/resources.ts';
export * from './tables/subscriptions.ts';
