import { schema } from '../../src/gateway.ts';

export const ROOT_FIELDS = [schema.getQueryType(), schema.getMutationType(), schema.getSubscriptionType()].flatMap(
  (root) => Object.values(root.getFields()).map((field) => ({ coordinate: `${root.name}.${field.name}`, field })),
);
