import type { GraphQLSchema } from 'graphql';
import { builder } from './builder.ts';
import { enforceRules } from './rules.ts';
import './scalars.ts';
import './broker.ts';
import './tap.ts';
import './tap-changes.ts';
import './routing.ts';
import './inventory.ts';
import './export.ts';
import './comparison.ts';
import './plan.ts';
import './stream.ts';
import './history.ts';
import './rates.ts';
import './topic-subscription.ts';

export const schema: GraphQLSchema = enforceRules(builder.toSchema());
