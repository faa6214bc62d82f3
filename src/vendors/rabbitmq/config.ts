import { identityUrl, mapping, matching, pattern } from '../../config/values.ts';
import type { BrokerSettings } from '../../model/settings.ts';
import type { VendorConfig } from '../../port/vendor.ts';

export interface OAuthSettings {
  tokenUrl: string;
  clientId: string;
  clientSecret: string;
  /** These three go to the provider as they are. */
  scope?: string | undefined;
  audience?: string | undefined;
  resource?: string | undefined;
}

export interface RabbitSettings extends BrokerSettings {
  /** With it, `username` is empty: a user of the broker's own that has the client's name is somebody else. */
  oauth?: OAuthSettings | undefined;
}

export const config: VendorConfig = {
  keys: {
    oauth: mapping({
      tokenUrl: identityUrl,
      clientId: pattern,
      clientSecret: matching('a secret that is not empty', /./s),
      // A block of YAML gives them on several lines.
      scope: matching('scopes with blanks between them', /\S/)
        .transform((text) => text.trim().split(/\s+/).join(' '))
        .optional(),
      audience: pattern.optional(),
      resource: pattern.optional(),
    }).optional(),
  },
  otherLogin: { key: 'oauth', spares: ['username', 'password'], isExclusive: true },
  stock: { management: 'http://127.0.0.1:15672', amqp: 'amqp://127.0.0.1:5672' },
  advice: {
    user: `## The user needs a tag, and permissions on tap queues and on each exchange to tap:
    ##   rabbitmqctl set_user_tags NAME monitoring
    ##   rabbitmqctl set_permissions -p / NAME '^tapline\\.' '^tapline\\.' '^(tapline\\.|EXCHANGE$)'
    ## Policies also need the tag policymaker, and restores administrator.
    ## For OAuth 2, give oauth (tokenUrl, clientId, clientSecret and scope) in place of these two.`,
    nodes: 'if it is a cluster',
    keys: '',
  },
};
