import { z } from 'zod';
import { mapping, matching, origin } from '../../config/values.ts';
import type { BrokerSettings } from '../../model/settings.ts';
import type { VendorConfig } from '../../port/vendor.ts';

export interface ArtemisSettings extends BrokerSettings {
  /** The only broker role that may read tap queues. */
  tapRole: string;
  /** The Origin header that Jolokia's access policy expects. A node may have its own. */
  origin: string;
  /** The broker's `<wildcard-addresses>`, for when they cannot be learned from it. */
  wildcards?: { delimiter: string; singleWord: string; anyWords: string } | undefined;
  /** The variables of the gateway's environment that a bridge may take its password from. */
  bridgePasswords?: string[] | undefined;
}

/** What to check when the broker refuses a login without a password. */
export const CERTIFICATE_LOGIN_FIX =
  "Set `password`, or have the broker's login.config take the subject of `tls.certFile` for this user.";

const character = matching('one character', /^[^\p{Cc}\p{Cs}\u{10000}-\u{10FFFF}]$/u);

export const config: VendorConfig = {
  keys: {
    tapRole: matching('one broker role, without commas or blanks', /^[^,\s\p{Cc}]+$/u).prefault('tapline'),
    origin: origin.prefault('http://localhost'),
    wildcards: mapping({ delimiter: character, singleWord: character, anyWords: character })
      .refine((given) => new Set(Object.values(given)).size === 3, {
        error: 'expected three different characters',
        when: ({ issues }) => issues.length === 0,
      })
      .optional(),
    bridgePasswords: z.array(matching('the name of an environment variable', /^[A-Za-z_]\w*$/)).optional(),
  },
  nodeKeys: { origin },
  otherLogin: { key: 'tls.certFile', spares: ['password'], isExclusive: false },
  stock: { management: 'http://127.0.0.1:8161/console/jolokia', amqp: 'amqp://127.0.0.1:61616' },
  advice: {
    user: `## The user needs the web console's role, and the role that reads tap queues:
    ##   bin/artemis user add --user-command-user NAME --role amq,tapline`,
    nodes: 'backups included',
    keys: `
    ## The one broker role that may read tap queues.
    # tapRole: tapline

    ## The Origin header that the broker's jolokia-access.xml accepts. A node may have its own.
    # origin: http://localhost
`,
  },
};
