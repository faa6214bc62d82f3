import { type Column, eq, type SQL, type SQLWrapper, sql } from 'drizzle-orm';

/** Null or undefined matches every row. PostgreSQL refuses NUL even in a comparison, and no stored text has one. */
export function matches(column: Column, text: string | null | undefined): SQL | undefined {
  if (typeof text !== 'string') return undefined;
  return text.includes('\0') ? sql`false` : eq(column, text);
}

/** `list` is the JSON of an array of texts. */
export function inList(column: SQLWrapper, list: SQLWrapper): SQL {
  return sql`${column} = any(array(select json_array_elements_text(${list}::text::json)))`;
}

/** For a broker's or a file's words: text and jsonb refuse NUL and halves of surrogate pairs. */
export function storable(text: string): string {
  return text.replace(/[\0\p{Cs}]/gu, '\ufffd');
}
