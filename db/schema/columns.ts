import { bigint, customType, pgSchema, timestamp } from 'drizzle-orm/pg-core';

/** A schema of its own, so that the record can share a database with a desk's other tables. */
export const tribunal = pgSchema('tribunal');

export const bigId = () => bigint({ mode: 'number' });
export const moment = () => timestamp({ withTimezone: true });
export const bytes = customType<{ data: Buffer }>({ dataType: () => 'bytea' });
