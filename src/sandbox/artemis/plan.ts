import type { Instance } from '../server.ts';
import type { Distribution } from './downloads.ts';
import type { BrokerSettings, EtcFiles, Placement } from './etc.ts';

/** What a runtime is asked to run. */
export interface BrokerPlan {
  label: string;
  version: string;
  settings: BrokerSettings;
  distribution: Distribution;
  renderEtc(placement: Placement): Promise<EtcFiles>;
  /** Rejects until the broker is ready. */
  probe(): Promise<void>;
}

/** What a runtime gives back, not yet started. */
export interface Broker extends Instance {
  /** As first written. */
  brokerXml: string;
  writeBrokerXml(xml: string): Promise<void>;
}
