import { bigint, customType, pgSchema, timestamp } from 'drizzle-orm/pg-core';

export const bytea = customType<{ data: Buffer; driverData: Uint8Array }>({
  dataType: () => 'bytea',
  fromDriver: (bytes) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length),
});
export const counter = (name: string) => bigint(name, { mode: 'number' }).notNull();
export const instant = (name: string) => timestamp(name, { withTimezone: true, precision: 3 });

export const tapline = pgSchema('tapline');

export const inOrder = () => bigint('sequence', { mode: 'number' }).notNull().generatedAlwaysAsIdentity().unique();
