import { register } from '../port/registry.ts';
import { artemis } from './artemis/vendor.ts';
import { rabbitmq } from './rabbitmq/vendor.ts';

// The first is what `tapline init` takes by default.
register(artemis, rabbitmq);
