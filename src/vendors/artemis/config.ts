import { matching, origin } from '../../config/values.ts';
import type { BrokerSettings } from '../../model/settings.ts';
import type { VendorConfig } from '../../port/vendor.ts';

export interface ArtemisSettings extends BrokerSettings {
  /** The only broker role that may read tap queues. */
  tapRole: string;
  /** The Origin header that Jolokia's access policy expects. */
  origin: string;
}

export const config: VendorConfig = {
  keys: {
    tapRole: matching('one broker role, without commas or blanks', /^[^,\s\p{Cc}]+$/u).prefault('tapline'),
    origin: origin.prefault('http://localhost'),
  },
  stock: { management: 'http://127.0.0.1:8161/console/jolokia', amqp: 'amqp://127.0.0.1:61616' },
  advice: {
    user: `## The user needs the web console's role, and the role that reads tap queues:
    ##   bin/artemis user add --user-command-user NAME --role amq,tapline`,
    nodes: 'backups included',
    keys: `
    ## The one broker role that may read tap queues.
    # tapRole: tapline

    ## The Origin header that the broker's jolokia-access.xml accepts.
    # origin: http://localhost
`,
  },
};
