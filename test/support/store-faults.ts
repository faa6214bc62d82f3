import postgres from 'postgres';
import { onTestFinished } from 'vitest';

/** Has PostgreSQL fail each such write to a row of the table that meets the condition, until `end`. */
export async function refuse(url: string, write: 'insert' | 'update', table: string, condition = 'true') {
  const sql = postgres(url, { max: 1 });
  onTestFinished(() => sql.end());
  await sql.unsafe(`
    create sequence refusals;
    create function refuse() returns trigger language plpgsql as
      $$ begin raise 'refused, for time number %', nextval('refusals'); end $$;
    create trigger refusing before ${write} on tapline.${table} for each row when (${condition}) execute function refuse()`);
  return {
    count: async () => Number((await sql`select coalesce(pg_sequence_last_value('refusals'), 0) as count`)[0].count),
    end: () => sql.unsafe(`drop trigger refusing on tapline.${table}`),
  };
}
