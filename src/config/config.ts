import type {
  AuthSettings,
  BrokerSettings,
  LimitSettings,
  ListenSettings,
  StoreSettings,
  ViewsSettings,
} from '../model/settings.ts';

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;

export type LogLevel = (typeof LOG_LEVELS)[number];

/** The validated configuration: defaults filled in, paths absolute, durations in milliseconds, sizes in bytes. */
export interface Config {
  listen: ListenSettings;
  store: StoreSettings;
  secretKey: Buffer | null;
  reconcileIntervalMs: number;
  /** How long a gateway that has gone silent keeps its taps. */
  leaseTimeMs: number;
  audit: { retentionMs: number };
  capture: { maxBodyBytes: number };
  limits: LimitSettings;
  log: { level: LogLevel };
  auth: AuthSettings | null;
  views: ViewsSettings;
  brokers: BrokerSettings[];
}
